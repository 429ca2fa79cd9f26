// A port in JavaScript, with no library. It answers each case in the folder that it is given.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// The elements of an .npy file follow its header, whose length stands at byte 8.
function read(folder, { file }) {
  const bytes = readFileSync(join(folder, file));
  return new Float32Array(new Uint8Array(bytes.subarray(10 + bytes.readUInt16LE(8))).buffer);
}

function linear(x, weight, bias) {
  const [outputs, inputs] = [bias.length, weight.length / bias.length];
  return Float32Array.from({ length: (x.length / inputs) * outputs }, (_, i) => {
    const [row, unit] = [Math.floor(i / outputs), i % outputs];
    const terms = x.subarray(row * inputs, (row + 1) * inputs);
    return terms.reduce((sum, value, k) => sum + value * weight[unit * inputs + k], bias[unit]);
  });
}

for (const name of readdirSync(process.argv[2])) {
  const folder = join(process.argv[2], name);
  const { state, steps } = JSON.parse(readFileSync(join(folder, "case.json")));
  const layer = (name, x) => linear(x, read(folder, state[`${name}.weight`]), read(folder, state[`${name}.bias`]));
  const answer = (name, values) => writeFileSync(join(folder, "answer", `${name}.bin`), values);

  const up = layer("up", read(folder, Object.values(steps[0].arguments)[0]));
  const act = up.map((x) => x / (1 + Math.exp(-x)));
  answer("tap.up", up);
  answer("tap.act", act);
  answer("output", layer("down", act));
}
