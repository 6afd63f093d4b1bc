//! Which function of one run is which of the other.

use rustc_hash::FxHashMap;

use crate::query::short_name;
use crate::trace::mpi_verb;

/// What is left of a name in every format, and after an edit has moved the function to another line.
pub fn common_name(name: &str) -> String {
    let short = short_name(name.strip_prefix("[I] ").unwrap_or(name));
    match mpi_verb(&short).filter(|_| !short.contains(' ')) {
        Some(verb) => format!("MPI_{verb}"),
        None => short,
    }
}

/// A number for each of the names, which may repeat. Equal names get the same. So do two that the other run lacks,
/// if no other such name has their common one.
pub fn pair<'a>(runs: [impl Iterator<Item = &'a str>; 2]) -> [Vec<u32>; 2] {
    let (mut numbers, mut found) = (FxHashMap::<&str, u32>::default(), Vec::<(&str, [bool; 2])>::new());
    let mut sides = 0..;
    let numbered = runs.map(|names| {
        let side = sides.next().unwrap_or_default();
        let number = |name| {
            let number = *numbers.entry(name).or_insert(found.len() as u32);
            found.extend((number as usize == found.len()).then_some((name, [false; 2])));
            found[number as usize].1[side] = true;
            number
        };
        Vec::from_iter(names.map(number))
    });
    let mut lonely = FxHashMap::<String, [Vec<u32>; 2]>::default();
    for (number, (name, is_in)) in (0..).zip(&found).filter(|(_, (_, is_in))| *is_in != [true; 2]) {
        lonely.entry(common_name(name)).or_default()[usize::from(is_in[1])].push(number);
    }
    let only = |[a, b]: &[Vec<u32>; 2]| if let (&[a], &[b]) = (&a[..], &b[..]) { Some((b, a)) } else { None };
    let partners = FxHashMap::from_iter(lonely.values().filter_map(only));
    numbered.map(|numbers| numbers.into_iter().map(|own| partners.get(&own).copied().unwrap_or(own)).collect())
}

#[test]
fn names_pair_up_across_formats_but_never_by_guess() {
    let a = ["MPI_Send()", "relax [{s.c} {10,0}]", "f(int)", "f(long)", "g(int)", "g(char)"];
    let b = ["PMPI_Send [libmpi.so]", "relax [{s.c} {14,0}]", "f", "g(char)", "mpi_recv_"];
    assert_eq!(
        pair([&a[..], &b[..]].map(|names| names.iter().copied())),
        [vec![0, 1, 2, 3, 4, 5], vec![0, 1, 8, 5, 9]]
    );
}
