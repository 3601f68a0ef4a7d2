// Prints what Roslyn binds each call and each other use to, as JSON: [is a call, path, line, [[path, line, name]]].
// Usage: dotnet oracle.dll DOTNET_ROOT CHECKOUT. Only the SDK's own assemblies are referenced, and no NuGet package.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using System.Text.RegularExpressions;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

const string ImplicitUsings = "System System.IO System.Linq System.Collections.Generic System.Net.Http "
    + "System.Threading System.Threading.Tasks";
const string WebUsings = " Microsoft.AspNetCore.Builder Microsoft.AspNetCore.Http Microsoft.AspNetCore.Routing "
    + "Microsoft.Extensions.Configuration Microsoft.Extensions.DependencyInjection Microsoft.Extensions.Hosting "
    + "Microsoft.Extensions.Logging";

var root = args[1];
var assemblies = Below(Path.Combine(args[0], "packs"), "*.dll")
    .Where(path => Directory.GetParent(path).Parent.Name == "ref")
    .Select(path => (MetadataReference)MetadataReference.CreateFromFile(path)).ToList();
var compiled = new Dictionary<string, CSharpCompilation>();
var answers = new List<object[]>();
foreach (var compilation in Below(root, "*.csproj").Select(Compiled))
{
    foreach (var tree in compilation.SyntaxTrees.Where(tree => tree.FilePath != ""))
    {
        var model = compilation.GetSemanticModel(tree, ignoreAccessibility: true);
        foreach (var node in tree.GetRoot().DescendantNodes(node => node is not UsingDirectiveSyntax).Where(IsUse))
        {
            if (model.GetSymbolInfo(node).Symbol is { } symbol)
                Answer(node, symbol);
        }
    }
}
Console.Write(JsonSerializer.Serialize(answers));

string[] Below(string folder, string pattern) => Directory.GetFiles(folder, pattern, SearchOption.AllDirectories);

IEnumerable<string> Referenced(string project) =>
    Regex.Matches(File.ReadAllText(project), "ProjectReference Include=\"([^\"]+)\"")
        .Select(match => Path.GetFullPath(match.Groups[1].Value.Replace('\\', '/'), Path.GetDirectoryName(project)))
        .Where(File.Exists).SelectMany(other => Referenced(other).Append(other)).Distinct();

CSharpCompilation Compiled(string project)
{
    if (compiled.TryGetValue(project, out var known))
        return known;
    var text = File.ReadAllText(project);
    var defined = Regex.Matches(text, "<DefineConstants>([^<]*)").SelectMany(match => match.Groups[1].Value.Split(';'));
    var options = new CSharpParseOptions(
        LanguageVersion.Preview, preprocessorSymbols: defined.Where(SyntaxFacts.IsValidIdentifier));
    var usings = (ImplicitUsings + (text.Contains("Sdk.Web") ? WebUsings : "")).Split(' ');
    var trees = Below(Path.GetDirectoryName(project), "*.cs")
        .Select(path => CSharpSyntaxTree.ParseText(File.ReadAllText(path), options, path))
        .Append(CSharpSyntaxTree.ParseText(string.Concat(usings.Select(name => $"global using {name};")), options));
    var references = assemblies.Concat(Referenced(project).Select(other => Compiled(other).ToMetadataReference()));
    return compiled[project] = CSharpCompilation.Create(Path.GetFileNameWithoutExtension(project), trees, references);
}

bool IsUse(SyntaxNode node) => node is GenericNameSyntax or IdentifierNameSyntax { IsVar: false }
    or ImplicitObjectCreationExpressionSyntax or ConstructorInitializerSyntax or ElementAccessExpressionSyntax;

void Answer(SyntaxNode node, ISymbol symbol)
{
    var isLastWord = node.Parent is MemberAccessExpressionSyntax or MemberBindingExpressionSyntax or QualifiedNameSyntax
        && node.Span.End == node.Parent.Span.End;
    var parent = isLastWord ? node.Parent.Parent : node.Parent;
    var isCall = parent is ObjectCreationExpressionSyntax || symbol is IMethodSymbol
        && (parent is InvocationExpressionSyntax or AttributeSyntax || node is not SimpleNameSyntax);
    // Constructing a class is a call of the class.
    if (symbol is IMethodSymbol { MethodKind: MethodKind.Constructor } && node is not ConstructorInitializerSyntax)
        symbol = symbol.ContainingType;
    if (symbol is not (IMethodSymbol or INamedTypeSymbol or IPropertySymbol or IFieldSymbol))
        return;
    var name = symbol.Name switch { ".ctor" => symbol.ContainingType.Name, "this[]" => "this", var own => own };
    var definitions = symbol.Locations.Where(one => one.IsInSource).Select(one => new object[] { PathOf(one), LineOf(one), name });
    answers.Add([isCall, PathOf(node.GetLocation()), LineOf(node.GetLocation()), definitions]);
}

string PathOf(Location location) => Path.GetRelativePath(root, location.SourceTree.FilePath).Replace('\\', '/');

int LineOf(Location location) => location.GetLineSpan().StartLinePosition.Line + 1;
