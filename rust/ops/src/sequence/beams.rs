//! Beam search over prefixes of labels. The blank is the last class.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::logits::{NEVER, log_add};
use crate::prelude::*;

/// The logarithms of the probabilities of a prefix: by all paths, by those that end in a blank,
/// and by the others.
#[derive(Clone, Copy)]
struct Odds {
    total: f64,
    blank: f64,
    label: f64,
}

const OUT: Odds = Odds { total: NEVER, blank: NEVER, label: NEVER };

/// A node of the tree of prefixes. The first is the empty one.
struct Prefix {
    parent: usize,
    label: usize,
    before: Odds,
    now: Odds,
}

impl Prefix {
    /// The odds, before this frame, of the paths that `label` would lengthen.
    fn before_label(&self, label: usize) -> f64 {
        if label == self.label { self.before.blank } else { self.before.total }
    }
}

/// A prefix in the beam. The least likely is the greatest, so that a heap drops it first.
#[derive(PartialEq)]
struct Entry {
    total: f64,
    prefix: usize,
}

impl Eq for Entry {}

impl Ord for Entry {
    fn cmp(&self, other: &Self) -> Ordering {
        other.total.total_cmp(&self.total).then(self.prefix.cmp(&other.prefix))
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

struct Search {
    width: usize,
    prefixes: Vec<Prefix>,
    children: FxHashMap<[usize; 2], usize>,
    beam: BinaryHeap<Entry>,
}

impl Search {
    fn admits(&self, total: f64) -> bool {
        let last = self.beam.peek().filter(|_| self.beam.len() >= self.width);
        total > last.map_or(NEVER, |entry| entry.total)
    }

    fn advance(&mut self, frame: &[f64]) -> Result<()> {
        let (kept, blank) = (std::mem::take(&mut self.beam).into_sorted_vec(), frame.len() - 1);
        kept.iter().for_each(|&Entry { prefix, .. }| {
            self.prefixes[prefix].before = self.prefixes[prefix].now
        });
        for &Entry { prefix: at, .. } in &kept {
            let Prefix { parent, label, before, .. } = self.prefixes[at];
            let mut now = Odds { blank: before.total + frame[blank], ..OUT };
            if at != 0 {
                let parent = &self.prefixes[parent];
                let entering =
                    if parent.now.total == NEVER { NEVER } else { parent.before_label(label) };
                now.label = log_add(before.label, entering) + frame[label];
            }
            now.total = log_add(now.blank, now.label);
            self.prefixes[at].now = now;
            self.beam.push(Entry { total: now.total, prefix: at });
        }
        for Entry { prefix, .. } in kept {
            if self.admits(self.prefixes[prefix].before.total) {
                (0..blank).try_for_each(|label| self.lengthen(prefix, label, frame[label]))?;
            }
        }
        Ok(())
    }

    fn lengthen(&mut self, parent: usize, label: usize, odds: f64) -> Result<()> {
        let known = self.children.get(&[parent, label]).copied();
        if known.is_some_and(|child| self.prefixes[child].now.total != NEVER) {
            return Ok(());
        }
        let total = self.prefixes[parent].before_label(label) + odds;
        if !self.admits(total) {
            // As in TensorFlow, a prefix that has just left the beam is then not lengthened.
            known.into_iter().for_each(|child| self.prefixes[child].before = OUT);
            return Ok(());
        }
        let child = known.unwrap_or(self.prefixes.len());
        if known.is_none() {
            if child.is_power_of_two() {
                budget::check(4 * child * size_of::<Prefix>())?;
            }
            self.prefixes.push(Prefix { parent, label, before: OUT, now: OUT });
            self.children.insert([parent, label], child);
        }
        if self.beam.len() >= self.width
            && let Some(last) = self.beam.pop()
        {
            self.prefixes[last.prefix].now = OUT;
        }
        self.prefixes[child].now = Odds { total, blank: NEVER, label: total };
        self.beam.push(Entry { total, prefix: child });
        Ok(())
    }
}

/// The labels and log probabilities of the best `count` paths, or of all if there are fewer.
pub(super) fn search<'a>(
    mut frames: impl Iterator<Item = &'a [f64]>,
    width: usize,
    count: usize,
) -> Result<Vec<(Vec<i64>, f64)>> {
    let certain = Odds { total: 0.0, blank: 0.0, label: NEVER };
    let prefixes = vec![Prefix { parent: 0, label: usize::MAX, before: OUT, now: certain }];
    let beam = BinaryHeap::from([Entry { total: 0.0, prefix: 0 }]);
    let mut search = Search { width, prefixes, children: FxHashMap::default(), beam };
    frames.try_for_each(|frame| search.advance(frame))?;
    let Search { prefixes, beam, .. } = search;
    let spelled = |Entry { total, prefix }| {
        let line = std::iter::successors(Some(prefix), |&at| Some(prefixes[at].parent));
        let mut labels: Vec<_> =
            line.take_while(|&at| at != 0).map(|at| prefixes[at].label as i64).collect();
        labels.reverse();
        (labels, total)
    };
    Ok(beam.into_sorted_vec().into_iter().take(count).map(spelled).collect())
}
