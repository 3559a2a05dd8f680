// One service in three versions of HTTP, on five ports from the one given: HTTP/1.1 with TLS,
// HTTP/2 with TLS and without, HTTP/1.1 with TLS 1.2, and either version with TLS. It prints each
// request as a line of JSON.
//
// usage: streams.mjs FOLDER-OF-CERTIFICATE ADDRESS PORT
import fs from "node:fs";
import http2 from "node:http2";
import https from "node:https";

const [folder, address, port] = process.argv.slice(2);
const tls = { key: fs.readFileSync(`${folder}/key.pem`), cert: fs.readFileSync(`${folder}/cert.pem`) };
const block = Buffer.alloc(1 << 16);
let poured = 0;

const paths = {
  // Answers each piece of the request as it comes, and ends with trailers.
  "/echo"(request, response) {
    response.writeHead(200, { trailer: "x-key, x-sum" });
    response.flushHeaders?.();
    request.pipe(response, { end: false });
    request.on("end", () => {
      const { "x-sum": sum = "none", authorization = "" } = request.trailers;
      response.addTrailers({ "x-key": request.headers["x-key"] ?? "", "x-sum": sum + authorization });
      response.end();
    });
  },
  "/endless"(request, response) {
    const pour = () => {
      do poured += block.length;
      while (response.write(block));
    };
    response.on("drain", pour);
    pour();
  },
  "/poured": (request, response) => response.end(`${poured}`),
  "/deaf"() {},
  "/renegotiate"(request, response) {
    request.socket.renegotiate({ requestCert: true }, () => response.end());
  },
  "/broken"(request, response) {
    response.write("half ", () => setTimeout(() => response.destroy(new Error("broken")), 100));
  },
  "/early"(request, response) {
    response.writeHead(413).write("too ", () => setTimeout(() => response.end("large"), 200));
  },
  // Refuses the second request on an HTTP/2 connection, once its window has filled.
  "/refuse"(request, response) {
    const { session } = request.stream;
    if (session.isUsed) setTimeout(() => request.stream.close(http2.constants.NGHTTP2_REFUSED_STREAM), 300);
    else request.resume().on("end", () => response.end(`${request.headers["content-length"]}\n`));
    session.isUsed = true;
  },
  "/old"(request, response) {
    if (request.stream) request.stream.close(http2.constants.NGHTTP2_HTTP_1_1_REQUIRED);
    else response.end(request.httpVersion);
  },
  // Closes the connection once another request comes on it, as one that has been idle may.
  "/once"(request, response) {
    const connection = request.stream?.session ?? request.socket;
    if (connection.isUsed) connection.destroy();
    else response.end("fresh");
    connection.isUsed = true;
  },
};

function serve(request, response) {
  const { method, url, httpVersion, headers } = request;
  console.log(JSON.stringify({ method, url, httpVersion, headers }));
  request.on("error", () => {});
  (paths[url] ?? (() => request.resume().on("end", () => response.end("ok\n"))))(request, response);
}

const servers = [https.createServer(tls), http2.createSecureServer(tls), http2.createServer()];
servers.push(https.createServer({ ...tls, maxVersion: "TLSv1.2" }));
servers.push(http2.createSecureServer({ ...tls, allowHTTP1: true }));
for (const [index, server] of servers.entries()) {
  await new Promise((done) => server.on("request", serve).listen(+port + index, address, done));
}
console.log("ready");
