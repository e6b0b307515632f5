// Prints the config that cloud-config-client loads with the options that are given as JSON.
const client = require("cloud-config-client");

client.load(JSON.parse(process.argv[2])).then(
  (config) => console.log(JSON.stringify(config.toObject())),
  (error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
