net_sources = files(
  'address.c',
  'authority.c',
  'compose.c',
  'denials.c',
  'endpoint.c',
  'gateway.c',
  'guest-mirrors.c',
  'host.c',
  'host-mirrors.c',
  'host-settings.c',
  'lookup-files.c',
  'mandate.c',
  'mirror-logins.c',
  'mirrors.c',
  'oauth.c',
  'policy.c',
  'policy-advice.c',
  'policy-check.c',
  'preset.c',
  'providers.c',
  'reading.c',
  'report.c',
  'rule.c',
  'rule-advice.c',
  'rule-sets.c',
  'secret.c',
  'tally.c',
  'tokens.c',
  'trust.c',
  'uplink.c',
  'url-path.c',
)

# The rest runs only in jails.
packet_sources = files('segment/dns.c', 'segment/packet.c')
http_reader_sources = files('http/head.c', 'http/reader.c')
http_sources = http_reader_sources + files(
  'http/buffer.c',
  'http/connection.c',
  'http/http1.c',
  'http/http2.c',
  'http/link.c',
)
http_deps = [deps['libsoup-3.0'], deps['libnghttp2']]
inspector_sources = http_reader_sources + files(
  'gateway/http-check.c',
  'gateway/inspector.c',
  'gateway/tls-check.c',
)
records_sources = files('gateway/records.c')
swap_sources = files(
  'injector/finder.c',
  'injector/issued.c',
  'injector/scrubber.c',
  'injector/swap.c',
)
talk_sources = files(
  'injector/talk/body.c',
  'injector/talk/coding.c',
  'injector/talk/entries.c',
  'injector/talk/reply.c',
  'injector/talk/request.c',
  'injector/talk/shapes.c',
  'injector/talk/slice.c',
  'injector/talk/tap.c',
)
talk_deps = [deps['libbrotlidec'], deps['libzstd']]
net_helpers = {
  'segment': [
    packet_sources + files(
      'segment/filter.c',
      'segment/link.c',
      'segment/main.c',
      'segment/resolver.c',
    ),
    deps['slirp'],
  ],
  'gateway': [
    inspector_sources + records_sources + files(
      'gateway/asker.c',
      'gateway/connection.c',
      'gateway/dialer.c',
      'gateway/diversion.c',
      'gateway/lookup.c',
      'gateway/main.c',
      'gateway/names.c',
    ),
    [deps['libsoup-3.0'], resolv],
  ],
  'injector': [
    http_sources + swap_sources + talk_sources + files(
      'injector/account.c',
      'injector/call.c',
      'injector/exchange.c',
      'injector/fields.c',
      'injector/grant.c',
      'injector/keys.c',
      'injector/main.c',
      'injector/peer.c',
      'injector/route.c',
      'injector/rules.c',
      'injector/strays.c',
      'injector/upstream.c',
    ),
    http_deps + talk_deps,
  ],
}
