// Runs nacos-config. It takes the commands of e2e/nacosclient on its input, and prints in the same way.
const readline = require("node:readline");
// NacosConfigClient would elect a leader among all processes of this host, through a fixed port.
const { DataClient } = require("nacos-config");

const [serverAddr, password, namespace] = process.argv.slice(2);
const client = new DataClient({ serverAddr, namespace, username: "anyone", password, requestTimeout: 1500 });
client.on("error", () => {});

const commands = {
  get: (dataId, group) => client.getConfig(dataId, group),
  listen: (dataId, group) => {
    client.subscribe({ dataId, group }, (content) => console.log("change", dataId, JSON.stringify(content ?? "")));
  },
  publish: (dataId, group) => client.publishSingle(dataId, group, "written"),
};

async function main() {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [verb, group, dataId] = line.split(/[ /]/);
    try {
      console.log(verb, dataId, JSON.stringify((await commands[verb](dataId, group)) ?? ""));
    } catch (error) {
      console.log(verb, dataId, "failed:", error.body ?? error.code);
    }
  }
  process.exit();
}

main();
