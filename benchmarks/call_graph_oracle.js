// Prints every call under a folder, with what the TypeScript compiler says that it calls.
// Usage: node call_graph_oracle.js TYPESCRIPT_FOLDER SOURCE_FOLDER
const path = require("path");
const ts = require(path.resolve(process.argv[2]));
const root = path.resolve(process.argv[3]);

const files = ts.sys.readDirectory(root, [".ts", ".tsx"]);
const program = ts.createProgram(files, {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  jsx: ts.JsxEmit.Preserve,
  strict: true,
});
const checker = program.getTypeChecker();

const relative = (node) => path.relative(root, node.getSourceFile().fileName).replaceAll("\\", "/");
const lineOf = (node) => node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1;
const isFunction = (node) => node && (ts.isArrowFunction(node) || ts.isFunctionExpression(node));

// A parameter, a local variable or a field that holds a callback defines nothing that could be the callee.
function isDefinition(node) {
  if (ts.isFunctionLike(node)) return !ts.isAccessor(node);
  if (ts.isClassLike(node)) return true;
  if (ts.isVariableDeclaration(node) && ts.isSourceFile(node.parent.parent.parent)) return true;
  return !ts.isParameter(node) && isFunction(node.initializer);
}

function definitions(call, name) {
  let symbol = checker.getSymbolAtLocation(name);
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  const signature = ts.isDecorator(call) ? undefined : checker.getResolvedSignature(call)?.declaration;
  const behind = isFunction(signature) && !signature.name ? signature.parent : signature;
  return [...(symbol?.declarations ?? []), ...(behind ? [behind] : [])]
    .filter((node) => !relative(node).startsWith("..") && isDefinition(node))
    .filter((node) => node.name || ts.isConstructorDeclaration(node))
    .map((node) => [relative(node), lineOf(node.name ?? node), node.name?.getText() ?? "constructor"]);
}

function calleeOf(node) {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) return node.expression;
  if (ts.isDecorator(node) && !ts.isCallExpression(node.expression)) return node.expression;
  if (ts.isTaggedTemplateExpression(node)) return node.tag;
  return ts.isJsxOpeningLikeElement(node) ? node.tagName : undefined;
}

const calls = [];
function visit(node) {
  let callee = calleeOf(node);
  while (callee && ts.isNonNullExpression(callee)) callee = callee.expression;
  if (callee) {
    const name = ts.isPropertyAccessExpression(callee) ? callee.name : callee;
    calls.push([relative(node), lineOf(name), definitions(node, name)]);
  }
  ts.forEachChild(node, visit);
}
for (const file of files) visit(program.getSourceFile(file));
console.log(JSON.stringify(calls));
