// Prints every call under a folder, with what the TypeScript compiler says that it calls.
// With --uses, it prints every use of a name instead, with what the name means.
// Usage: node call_graph_oracle.js TYPESCRIPT_FOLDER SOURCE_FOLDER [--uses]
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

function declarations(symbol) {
  const meant = symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  return meant?.declarations ?? [];
}

function rows(nodes) {
  return nodes
    .filter((node) => !relative(node).startsWith("..") && (node.name || ts.isConstructorDeclaration(node)))
    .map((node) => [relative(node), lineOf(node.name ?? node), node.name?.getText() ?? "constructor"]);
}

function called(call, name) {
  const signature = ts.isDecorator(call) ? undefined : checker.getResolvedSignature(call)?.declaration;
  const behind = isFunction(signature) && !signature.name ? signature.parent : signature;
  return rows([...declarations(checker.getSymbolAtLocation(name)), ...(behind ? [behind] : [])].filter(isDefinition));
}

function calleeOf(node) {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) return node.expression;
  if (ts.isDecorator(node) && !ts.isCallExpression(node.expression)) return node.expression;
  if (ts.isTaggedTemplateExpression(node)) return node.tag;
  return ts.isJsxOpeningLikeElement(node) ? node.tagName : undefined;
}

// What a name uses. The name of a declaration uses nothing, except in `{ name }`, as a value or as a pattern.
function symbolUsed(name) {
  const parent = name.parent;
  if (ts.isShorthandPropertyAssignment(parent)) return checker.getShorthandAssignmentValueSymbol(parent);
  if (ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent)) {
    if (name === (parent.propertyName ?? parent.name) && !parent.dotDotDotToken) {
      return checker.getTypeAtLocation(parent.parent).getProperty(name.text);
    }
  }
  return parent.name === name && !ts.isPropertyAccessExpression(parent) ? undefined : checker.getSymbolAtLocation(name);
}

const isType = (node) => ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node) || ts.isEnumDeclaration(node);
const isUsable = (node) => isDefinition(node) || isType(node) || ts.isModuleDeclaration(node) || ts.isAccessor(node);
const found = [];

function visitCalls(node) {
  let callee = calleeOf(node);
  while (callee && ts.isNonNullExpression(callee)) callee = callee.expression;
  if (callee) {
    const name = ts.isPropertyAccessExpression(callee) ? callee.name : callee;
    found.push([relative(node), lineOf(name), called(node, name)]);
  }
  ts.forEachChild(node, visitCalls);
}

function visitUses(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isJsxClosingElement(node)) return;
  if (ts.isMemberName(node) && !ts.isExportAssignment(node.parent)) {
    found.push([relative(node), lineOf(node), rows(declarations(symbolUsed(node)).filter(isUsable))]);
  }
  ts.forEachChild(node, visitUses);
}

const visit = process.argv.includes("--uses") ? visitUses : visitCalls;
for (const file of files) visit(program.getSourceFile(file));
console.log(JSON.stringify(found));
