// Usage: node run_tfjs.cjs FOLDER INPUTS. Prints what a converted model gives for the inputs, which are JSON.
const fs = require("node:fs");
const tf = require("@tensorflow/tfjs-core");
const { loadGraphModel } = require("@tensorflow/tfjs-converter");
require("@tensorflow/tfjs-backend-cpu");

async function main(folder, given) {
  const read = (name) => fs.readFileSync(`${folder}/${name}`);
  const saved = JSON.parse(read("model.json"));
  const weightSpecs = saved.weightsManifest.flatMap((group) => group.weights);
  const weights = Buffer.concat(saved.weightsManifest.flatMap((group) => group.paths.map(read)));
  const model = await loadGraphModel(
    tf.io.fromMemory({ ...saved, weightSpecs, weightData: new Uint8Array(weights).buffer }),
  );
  const values = JSON.parse(given);
  const inputs = model.inputs.map(({ name, dtype }) => [name, tf.tensor(values[name], undefined, dtype)]);
  const result = await model.executeAsync(Object.fromEntries(inputs));
  console.log(JSON.stringify(await result.array()));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
