// Usage: node pad_stack_frames.mjs BINARYEN_DIRECTORY INPUT_WASM OUTPUT_WASM
// Patch Pyodide so that Python can measure the depth of its recursion through C.
//
// WebAssembly has two stacks: the browser's, whose overflow kills Python, and one in linear memory.
// Python compares the pointer of the second with a limit, both to raise RecursionError and to defer
// the deallocation of a long chain. But most C functions never move that pointer. This script wraps
// each function that can recurse, so that it does. startup.py sets the limit.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const PADDING_BYTES = 256;
const RECURSION_CHECKS = ["_Py_CheckRecursiveCall", "Py_EnterRecursiveCall"];
const OTHER_RECURSIVE_FUNCTIONS = ["_Py_Dealloc"];
// Those that Pyodide uses. With more, Binaryen could emit encodings that a browser rejects.
const FEATURES = `BulkMemory BulkMemoryOpt ExceptionHandling Multivalue MutableGlobals
  NontrappingFPToInt ReferenceTypes SignExt`.split(/\s+/);

const [binaryenDirectory, inputPath, outputPath] = process.argv.slice(2);
const { default: binaryen } = await import(pathToFileURL(`${binaryenDirectory}/index.js`));
const module = binaryen.readBinary(readFileSync(inputPath));
module.setFeatures(FEATURES.reduce((flags, name) => flags | binaryen.Features[name], 0));

const resolveExport = (name) => binaryen.getExportInfo(module.getExport(name)).value;

/** Return the names of the functions that directly call one of the functions named `callees`. */
function findCallers(callees) {
  const command = [`${binaryenDirectory}/bin/wasm-opt`, "--all-features", "--print-call-graph"];
  const options = { encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" };
  const callGraph = execFileSync(process.execPath, [...command, inputPath], options);
  const edges = [...callGraph.matchAll(/"(\S+)" -> "(\S+)"/g)];
  return edges.filter(([, , callee]) => callees.includes(callee)).map(([, caller]) => caller);
}

function findStackPointer() {
  const getter = module.getFunction(resolveExport("emscripten_stack_get_current"));
  return binaryen.getExpressionInfo(binaryen.getFunctionInfo(getter).body).name;
}

/** Replace the function `name` by a wrapper that lowers the global `stackPointer` around it. */
function padStackFrame(name, stackPointer) {
  const { params, results, vars, body } = binaryen.getFunctionInfo(module.getFunction(name));
  module.addFunction(`${name}-unpadded`, params, results, vars, body);
  module.removeFunction(name);

  const movePointer = (byteCount) => {
    const pointer = module.global.get(stackPointer, binaryen.i32);
    return module.global.set(stackPointer, module.i32.add(pointer, module.i32.const(byteCount)));
  };
  const args = binaryen.expandType(params).map((type, index) => module.local.get(index, type));
  const call = module.call(`${name}-unpadded`, args, results);
  const isVoid = results === binaryen.none;
  const statements = [
    movePointer(-PADDING_BYTES),
    isVoid ? call : module.local.set(args.length, call),
    movePointer(PADDING_BYTES),
    isVoid ? module.nop() : module.local.get(args.length, results),
  ];
  const wrapperBody = module.block(null, statements, results);
  module.addFunction(name, params, results, isVoid ? [] : [results], wrapperBody);
}

const stackPointer = findStackPointer();
const recursiveFunctions = new Set([
  ...findCallers(RECURSION_CHECKS.map(resolveExport)),
  ...OTHER_RECURSIVE_FUNCTIONS.map(resolveExport),
]);
for (const name of recursiveFunctions) padStackFrame(name, stackPointer);
writeFileSync(outputPath, module.emitBinary());
