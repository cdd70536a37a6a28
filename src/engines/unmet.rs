//! The minimal conjunctions of some literals that no sample satisfies. The search is level by level, as in Agrawal and
//! Srikant's Apriori (1994).

/// One bit for each sample.
pub type Bits = Vec<u64>;

/// Conjunctions that are looked at, of any one length.
const MAX_TRIED: usize = 200_000;

/// A literal, as the search sees it.
pub struct Column {
    /// What it speaks of, such as a cell. A conjunction has one literal of each subject at most.
    pub subject: usize,
    /// The samples that satisfy it.
    pub truth: Bits,
}

/// A conjunction that some sample satisfies.
struct Met {
    columns: Vec<usize>,
    truth: Bits,
}

/// Each conjunction of up to `longest` of the `columns` that no sample satisfies, though one satisfies each part of it.
/// It is given as ascending positions. The shortest come first.
pub fn minimal_unmet(columns: &[Column], longest: usize) -> Vec<Vec<usize>> {
    let words = columns.first().map_or(0, |column| column.truth.len());
    let mut unmet = Vec::new();
    let mut level = vec![Met { columns: Vec::new(), truth: vec![u64::MAX; words] }];
    for length in 1..=longest {
        let mut next = Vec::new();
        let extensions = level.iter().flat_map(|met| {
            let is_new_subject = |k: &usize| met.columns.iter().all(|&own| columns[own].subject != columns[*k].subject);
            let first = met.columns.last().map_or(0, |last| last + 1);
            (first..columns.len()).filter(is_new_subject).map(move |added| (met, added))
        });
        for (met, added) in extensions.take(MAX_TRIED) {
            let common = || met.truth.iter().zip(&columns[added].truth).map(|(a, b)| a & b);
            let longer = || [&met.columns[..], &[added]].concat();
            if common().all(|word| word == 0) {
                unmet.extend(Some(longer()).filter(|conjunction| needs_each(columns, conjunction)));
            } else if length < longest && !common().eq(met.truth.iter().copied()) {
                next.push(Met { columns: longer(), truth: common().collect() });
            }
        }
        level = next;
    }
    unmet
}

/// Whether some sample satisfies `conjunction` once any one literal is left out.
fn needs_each(columns: &[Column], conjunction: &[usize]) -> bool {
    conjunction.iter().all(|&skipped| {
        let others = || conjunction.iter().filter(|&&k| k != skipped);
        (0..columns[skipped].truth.len())
            .any(|word| others().fold(u64::MAX, |all, &k| all & columns[k].truth[word]) != 0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conjunction_is_left_out_if_a_part_of_it_is_unmet_or_it_repeats_a_subject() {
        let truths = [(0, 0b0011), (0, 0b1100), (1, 0b0110), (2, 0b0101), (3, 0b0001), (4, 0b0000)];
        let columns = truths.map(|(subject, word)| Column { subject, truth: vec![word] });
        assert_eq!(minimal_unmet(&columns, 3), [vec![5], vec![1, 4], vec![2, 4], vec![0, 2, 3]]);
    }
}
