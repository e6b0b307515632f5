// Prints two namespaces as ctrip-apollo has them, and then each change that it is told of.
const apollo = require("ctrip-apollo");

const [host, cluster] = process.argv.slice(2);
const client = apollo({ host, appId: "shop", ip: "10.0.0.7" }).cluster(cluster);

for (const name of ["application", "db.yml"]) {
  const namespace = client.namespace(name);
  namespace.on("change", ({ key, newValue }) => console.log("change", name, key, JSON.stringify(newValue)));
  namespace.ready().then(() => console.log("ready", name, JSON.stringify(namespace.config())));
}
