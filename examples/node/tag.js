// node tag.js ADDRESS TITLE [BODY]
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const [address, title, body] = process.argv.slice(2);
// Without `defaults`, a start of 0 would be missing.
const proto = loadSync(`${import.meta.dirname}/../../protos/gistner/v1/gistner.proto`, { defaults: true });
const { Gistner } = grpc.loadPackageDefinition(proto).gistner.v1;
const client = new Gistner(address, grpc.credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });

const tag = promisify(client.tag.bind(client));
const { result } = await tag({ document: { title, body } }, { deadline: Date.now() + 30_000 });
const codePoints = Array.from(title); // offsets count these, not UTF-16 units
for (const { start, end, label } of result.entities) {
  console.log(codePoints.slice(start, end).join(""), label, start, end);
}
client.close();
