//! Which passes run, and what they report.

use tinytf_tensor::{Result, invalid};

use crate::passes::names;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Whether no pass runs.
    pub is_off: bool,
    pub(crate) skipped: Vec<&'static str>,
    /// Whether the IR, and what each rule did or refused, go to the standard error stream.
    pub(crate) explains: bool,
    /// Whether the verifier runs after each pass, as it always does in a debug build.
    pub(crate) verifies: bool,
}

impl Settings {
    pub fn off() -> Self {
        Self { is_off: true, ..Self::default() }
    }

    pub fn from_environment() -> Result<Self> {
        Self::parse(&std::env::var("TINYTF_PASSES").unwrap_or_default())
    }

    pub fn parse(words: &str) -> Result<Self> {
        let mut settings = Self::default();
        for word in words.split(',').map(str::trim) {
            match word {
                "" | "on" => {}
                "off" => settings.is_off = true,
                "explain" => settings.explains = true,
                "verify" => settings.verifies = true,
                _ => settings.skipped.push(skipped_pass(word)?),
            }
        }
        Ok(settings)
    }
}

fn skipped_pass(word: &str) -> Result<&'static str> {
    names().into_iter().find(|&name| word.strip_prefix("no-") == Some(name)).ok_or_else(|| {
        let names = names().join(", no-");
        invalid!("TINYTF_PASSES has the word '{word}', but takes: off, explain, verify, no-{names}")
    })
}
