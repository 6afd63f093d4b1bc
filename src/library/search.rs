//! Picking trials by words.

use wildmatch::WildMatch;

use super::Trial;

/// All of its terms must hold, in any letter case.
pub struct Query(Vec<Term>);

enum Term {
    /// Anywhere in the names, notes, fields, format or path.
    Word(String),
    /// `compiler=gcc*` or `ranks=16`. It is also a word, since folders have such names.
    Equal { word: String, name: String, value: WildMatch },
}

impl Query {
    /// Quotes keep words together.
    pub fn new(text: &str) -> Query {
        let text = text.to_lowercase();
        let parts = text.split('"').enumerate();
        let words = parts.map(|(index, part)| if index % 2 == 1 { part.replace(' ', "\0") } else { part.to_owned() });
        let term = |word: String| match word.split_once('=') {
            Some((name, value)) => Term::Equal { name: name.to_owned(), value: WildMatch::new(value), word },
            None => Term::Word(word),
        };
        Query(words.collect::<String>().split_whitespace().map(|word| term(word.replace('\0', " "))).collect())
    }

    pub fn matches(&self, trial: &Trial) -> bool {
        if self.0.is_empty() {
            return true;
        }
        let summary = &trial.summary;
        let built_in = [
            ("id", trial.id.to_string()),
            ("ranks", summary.ranks.to_string()),
            ("threads", summary.threads.to_string()),
            ("format", summary.format.clone()),
        ];
        let own = || trial.fields.iter().map(|(name, value)| (name.as_str(), value));
        let (address, path) = (trial.address(), trial.trace.path.to_string_lossy());
        let texts = [&address, &*path, &trial.notes, &summary.format].into_iter();
        let text = Vec::from_iter(texts.chain(own().flat_map(|(name, value)| [name, value]))).join("\n").to_lowercase();
        self.0.iter().all(|term| match term {
            Term::Word(word) => text.contains(word),
            Term::Equal { word, name, value } => {
                let mut fields = own().chain(built_in.iter().map(|(name, value)| (*name, value)));
                let is_equal =
                    |field: (&str, &String)| field.0.to_lowercase() == *name && value.matches(&field.1.to_lowercase());
                fields.any(is_equal) || text.contains(word)
            }
        })
    }
}
