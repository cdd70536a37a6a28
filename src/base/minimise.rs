//! Deletion-based minimisation, as of an unsatisfiable core.

/// A part of `items` that does `suffice`, and from which no item can go. Earlier items go first.
///
/// All of `items` must suffice, and so must whatever holds more than a sufficient part. That lets one question
/// delete a whole block, and only a block that cannot go is halved.
pub fn minimal_subset<T: Clone, E>(items: &[T], mut suffice: impl FnMut(&[T]) -> Result<bool, E>) -> Result<Vec<T>, E> {
    let mut kept = Vec::new();
    let mut blocks = Vec::new();
    blocks.push(0..items.len());
    while let Some(block) = blocks.pop() {
        // Each item before the block is kept or deleted by now.
        if block.is_empty() || suffice(&[&kept[..], &items[block.end..]].concat())? {
            continue;
        }
        if block.len() == 1 {
            kept.push(items[block.start].clone());
        } else {
            let middle = block.start.midpoint(block.end);
            blocks.push(middle..block.end);
            blocks.push(block.start..middle);
        }
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::minimal_subset;

    #[test]
    fn earlier_items_go_first() {
        let reaching =
            |goal| minimal_subset(&[1, 2, 3, 4, 5], |rest| Ok::<_, ()>(rest.iter().sum::<i32>() >= goal)).unwrap();
        assert_eq!([0, 5, 10, 15].map(reaching), [vec![], vec![5], vec![3, 4, 5], vec![1, 2, 3, 4, 5]]);
    }
}
