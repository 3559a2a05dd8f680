description: Debian 13 with a desktop, a browser, and tools for documents
display: true
# The cloud kernel has no graphics.
kernel: linux-image-amd64
snapshot-memory: 640M
packages:
  # The desktop
  - adwaita-icon-theme
  - librsvg2-common
  - openbox
  - pcmanfm
  - tint2
  - x11-xserver-utils
  - xdotool
  - xserver-xorg-core
  - xserver-xorg-input-libinput
  # Its programs
  - chromium
  - libreoffice-calc
  - libreoffice-gtk3
  - libreoffice-writer
  - lxterminal
  - mousepad
  - xdg-utils
  # For AppImages
  - fuse3
  - libfuse2t64
  # Latin, Greek, Cyrillic, Arabic, Hebrew, the Indic scripts, Thai, Chinese, Japanese and Korean
  - fonts-liberation
  - fonts-noto-color-emoji
  - fonts-noto-core
  - fonts-wqy-microhei
  # For agents
  - bubblewrap
  - curl
  - file
  - git
  - git-lfs
  - jq
  - libnss3-tools
  - locales
  - nodejs
  - npm
  - p11-kit-modules
  - poppler-utils
  - python3
  - ripgrep
  - unzip
  - zip
# The same as in base.
npm: [npm@11, corepack@0.34]
run:
  - |
    cat >>/etc/environment <<EOF
    DISPLAY=:0
    XDG_RUNTIME_DIR=/run/desktop
    NO_AT_BRIDGE=1
    EOF
    cat >/etc/systemd/system/desktop.service <<'EOF'
    [Unit]
    Description=The desktop, logged in as the agent
    After=systemd-udev-trigger.service
    # Not while cloud-init provisions.
    ConditionKernelCommandLine=cloud-init=disabled
    [Service]
    EnvironmentFile=/etc/environment
    Environment=LANG=C.UTF-8
    RuntimeDirectory=desktop
    # The boot, and so the snapshot, waits until it is drawn.
    Type=notify
    NotifyAccess=all
    TimeoutStartSec=10min
    OOMPolicy=continue
    ExecStart=/usr/local/libexec/desktop
    [Install]
    WantedBy=multi-user.target
    EOF
    mkdir -p /usr/local/libexec
    cat >/usr/local/libexec/desktop <<'EOF'
    #!/bin/sh
    as_agent() { setpriv --reuid agent --regid agent --init-groups env HOME=/home/agent USER=agent "$@"; }
    # Or Xorg would say that all is ready.
    notify=$NOTIFY_SOCKET; unset NOTIFY_SOCKET
    udevadm settle
    Xorg :0 vt7 -ac -nolisten tcp -noreset -s 0 -dpms &
    chown agent: /run/desktop; chmod 700 /run/desktop; cd /home/agent
    as_agent dbus-daemon --session --address=unix:path=/run/desktop/bus --fork
    until xdotool getmouselocation >/dev/null 2>&1; do sleep 0.5; done
    as_agent openbox --startup "sh -c 'tint2 & pcmanfm --desktop'" &
    for class in tint2 pcmanfm; do xdotool search --sync --onlyvisible --class $class >/dev/null; done
    sleep 3
    NOTIFY_SOCKET=$notify systemd-notify --ready
    wait
    EOF
    chmod +x /usr/local/libexec/desktop
    systemctl --quiet enable desktop.service
    cat >/etc/X11/xorg.conf <<EOF
    Section "Device"
      Identifier "screen"
      Driver "modesetting"
      Option "AccelMethod" "none"
    EndSection
    Section "Extensions"
      Option "GLX" "Disable"
    EndSection
    EOF
  - |
    cd /etc/skel
    mkdir -p Desktop .config/pcmanfm/default .config/libfm .config/tint2 .pki/nssdb
    printf '[*]\nwallpaper_mode=color\ndesktop_bg=#35506b\ndesktop_fg=#ffffff\ndesktop_shadow=#35506b\nshow_trash=0\n' \
        >.config/pcmanfm/default/desktop-items-0.conf
    printf '[config]\nquick_exec=1\nterminal=lxterminal\nuse_trash=0\n' >.config/libfm/libfm.conf
    printf '[Default Applications]\ntext/plain=org.xfce.mousepad.desktop\napplication/pdf=chromium.desktop\n' \
        >.config/mimeapps.list
    cat >.config/tint2/tint2rc <<EOF
    rounded = 0
    background_color = #20262e 100
    background_color_hover = #20262e 100
    rounded = 4
    background_color = #46566a 100
    panel_items = LTC
    panel_size = 100% 48
    panel_background_id = 1
    panel_padding = 8 4 8
    strut_policy = follow_size
    disable_transparency = 1
    launcher_icon_size = 36
    launcher_padding = 0 0 8
    launcher_icon_theme = Adwaita
    launcher_tooltip = 1
    task_maximum_size = 220 40
    task_padding = 6 6 6
    task_font_color = #ffffff 100
    task_active_background_id = 2
    time1_format = %H:%M
    clock_font_color = #ffffff 100
    EOF
    for program in chromium pcmanfm org.xfce.mousepad libreoffice-startcenter lxterminal; do
        echo "launcher_item_app = /usr/share/applications/$program.desktop" >>.config/tint2/tint2rc
    done
    sed -i 's/^Icon=.*/Icon=folder/' /usr/share/applications/pcmanfm.desktop
    sed -i 's,<number>4</number>,<number>1</number>,; s,<context name="Root">,<context name="Unused">,' /etc/xdg/openbox/rc.xml
    # So that Chromium trusts what the system does, which a session adds to.
    modutil -force -create -dbdir sql:.pki/nssdb
    modutil -force -dbdir sql:.pki/nssdb -add system -libfile /usr/lib/x86_64-linux-gnu/pkcs11/p11-kit-trust.so
  # Left to itself it would ask for a dozen hosts, each of which the user would be asked about.
  - |
    mkdir -p /etc/chromium/policies/managed
    cat >/etc/chromium/policies/managed/vmctl.json <<EOF
    {"BackgroundModeEnabled": false, "BrowserNetworkTimeQueriesEnabled": false, "BrowserSignin": 0,
     "ComponentUpdatesEnabled": false, "DefaultBrowserSettingEnabled": false, "DnsOverHttpsMode": "off",
     "DNSInterceptionChecksEnabled": false, "MetricsReportingEnabled": false, "NetworkPredictionOptions": 2,
     "NewTabPageLocation": "about:blank", "PasswordManagerEnabled": false, "QuicAllowed": false,
     "SafeBrowsingProtectionLevel": 0, "SearchSuggestEnabled": false, "SyncDisabled": true,
     "AlternateErrorPagesEnabled": false, "AutofillAddressEnabled": false, "AutofillCreditCardEnabled": false,
     "TranslateEnabled": false, "CommandLineFlagSecurityWarningsEnabled": false}
    EOF
    cat >/etc/chromium.d/vmctl <<'EOF'
    CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-first-run --disable-gpu --password-store=basic --start-maximized"
    CHROMIUM_FLAGS="$CHROMIUM_FLAGS --disable-background-networking --hide-crash-restore-bubble"
    CHROMIUM_FLAGS="$CHROMIUM_FLAGS --gaia-url=http://localhost:1 --gcm-checkin-url=http://localhost:1"
    CHROMIUM_FLAGS="$CHROMIUM_FLAGS --component-updater=url-source=http://localhost:1"
    # QEMU 7.2's emulation of AVX2 draws stripes.
    CHROMIUM_FLAGS="$CHROMIUM_FLAGS --disable-skia-runtime-opts"
    EOF
