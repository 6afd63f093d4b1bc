//! Names of functions, made short enough to read.

/// No label is wider than this many characters.
const LONGEST: usize = 160;
const OPERATOR_SIGNS: &str = "<>=!+-*/%^&|~,";

/// Drops template and parameter lists, return types, Java packages and trailing notes in square brackets; never the
/// function's own name.
pub fn short_name(name: &str) -> String {
    let (prefix, name) = name.strip_prefix("[I] ").map_or(("", name), |rest| ("[I] ", rest));
    let name = without_package(name);
    let stripped = match name.split_once(".py(").and_then(|(file, rest)| Some((file, rest.split_once("): ")?.1))) {
        Some((file, function)) => Some(format!("{}.py: {function}", file.rsplit('/').next().unwrap_or(file))),
        // Java's constructors are named `<init>`.
        None if name.starts_with(['<', '[']) || name.contains(".<") => None,
        None => without_lists(name),
    };
    let short = stripped.as_deref().map(str::trim).filter(|short| !short.is_empty()).unwrap_or(name);
    let skipped = short.chars().count().saturating_sub(LONGEST);
    let ellipsis = if skipped > 0 { "…" } else { "" };
    let printable = short.chars().skip(skipped).map(|c| if c.is_control() { ' ' } else { c });
    prefix.chars().chain(ellipsis.chars()).chain(printable).collect()
}

/// A quick test that spares most names the work of [`short_name`].
pub(super) fn may_be_shortened(name: &str) -> bool {
    name.contains(['(', '<', '[']) || without_package(name).len() < name.len()
}

/// `HashMap.put` for `java.util.HashMap.put`.
fn without_package(name: &str) -> &str {
    let is_package = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_lowercase())
            && part.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
    };
    let rest = &name[name
        .split('.')
        .take_while(|part| is_package(part))
        .map(|part| part.len() + 1)
        .sum::<usize>()
        .min(name.len())..];
    if rest.starts_with(|c: char| c.is_ascii_uppercase()) && rest.contains('.') && !rest.contains(' ') {
        rest
    } else {
        name
    }
}

/// `None` if the brackets do not pair up.
fn without_lists(name: &str) -> Option<String> {
    let mut short = String::new();
    let mut rest = name.trim_start_matches("(anonymous namespace)::");
    let (mut depth, mut had_parameters) = (0usize, false);
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        if let Some(after) = rest.strip_prefix("operator")
            && !name[..name.len() - rest.len()].ends_with(|c: char| c.is_alphanumeric() || c == '_')
        {
            let brackets = ["()", "[]"].into_iter().find(|pair| after.starts_with(pair));
            length = "operator".len()
                + brackets
                    .map_or(after.len() - after.trim_start_matches(|c| OPERATOR_SIGNS.contains(c)).len(), str::len);
            short.push_str(if depth == 0 { &rest[..length] } else { "" });
        } else if rest.starts_with("->") || rest.starts_with("=>") {
            length = 2;
            short.push_str(if depth == 0 { &rest[..length] } else { "" });
        } else if depth == 0 && rest.starts_with(" [") {
            // The compiler's copy of a function, such as an outlined parallel loop, is a function of its own.
            short.extend(rest.strip_prefix(" [clone ").and_then(|clone| clone.split(']').next()));
            break;
        } else if depth == 0 && c == ' ' && had_parameters {
            // Qualifiers follow, unless the name goes on to a lambda or a local class.
            let Some(scope) = rest.find("::").filter(|&scope| !rest[..scope].contains(" [")) else { break };
            length = scope;
        } else if c == '<' || c == '(' && (depth > 0 || !short.ends_with(' ')) {
            had_parameters |= depth == 0 && c == '(';
            depth += 1;
        } else if c == '>' || c == ')' && depth > 0 {
            depth = depth.checked_sub(1)?;
        } else if depth == 0 {
            short.push(c);
        }
        rest = &rest[length..];
    }
    let is_type =
        |word: &str| ["void", "int", "bool", "double", "float", "auto"].contains(&word) || word.ends_with(['*', '&']);
    let own_name = short.split_once(' ').filter(|(first, _)| had_parameters && is_type(first)).map(|(_, own)| own);
    (depth == 0)
        .then(|| own_name.map_or(short.as_str(), |own| own.trim_start_matches(['*', '&'])).replace("::::", "::"))
}

#[test]
fn shortening_keeps_the_functions_own_name() {
    for (name, short) in [
        ("MPI_Waitall()", "MPI_Waitall"),
        ("MPI Collective Sync", "MPI Collective Sync"),
        ("PMPI_Recv [libmpi.so.12.1.1]", "PMPI_Recv"),
        ("relax_rows [{solver.c} {154,0}]", "relax_rows"),
        ("void *helper(void *) C [{farm.c} {12,1}-{12,160}]", "helper"),
        ("[I] kmp_flag_64<false, true>::wait(kmp_info*, int)", "[I] kmp_flag_64::wait"),
        ("void std::sort<It<a<b>>, F>(It, It) const", "std::sort"),
        ("Mesh<T>::operator()(int, int) const", "Mesh::operator()"),
        ("Mesh::operator<<(std::ostream&)", "Mesh::operator<<"),
        ("solve(int) const::{lambda(int)#1}::operator()(int)", "solve::{lambda#1}::operator()"),
        ("linear_operator<double>::apply(int)", "linear_operator::apply"),
        ("apply_operator()", "apply_operator"),
        ("f(int) const [with T = a::b]", "f"),
        ("ns::(anonymous namespace)::run(int)", "ns::run"),
        ("Calc(Domain&) [clone ._omp_fn.0]", "Calc._omp_fn.0"),
        ("<unknown procedure> 0x1cc90 [libgomp.so]", "<unknown procedure> 0x1cc90 [libgomp.so]"),
        (".TAU application (idle)", ".TAU application (idle)"),
        ("a < b", "a < b"),
        ("java.util.HashMap$Node.get", "HashMap$Node.get"),
        ("main._omp_fn.0", "main._omp_fn.0"),
        ("shop.Shop.<init>", "Shop.<init>"),
        ("torch/nn/modules/module.py(1501): _call_impl", "module.py: _call_impl"),
        ("nn.Linear", "nn.Linear"),
        ("two\nlines", "two lines"),
    ] {
        assert_eq!(short_name(name), short);
    }
    let long = short_name(&format!("{}::kernel", "n".repeat(10_000)));
    assert!(long.ends_with("::kernel") && long.chars().count() <= LONGEST + 1);
}
