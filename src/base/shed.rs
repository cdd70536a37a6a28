//! Cutting a list down to a part from which nothing more can go.

/// Drops each item in turn if the rest still `suffice`, as all of them together must. Whatever holds
/// more than a sufficient list must suffice too, which lets many items go for one question.
pub fn shed<T: Clone, E>(items: &[T], mut suffice: impl FnMut(&[T]) -> Result<bool, E>) -> Result<Vec<T>, E> {
    let (mut kept, mut pending) = (Vec::new(), vec![(0, items.len())]);
    while let Some((start, end)) = pending.pop() {
        if start == end || suffice(&[&kept[..], &items[end..]].concat())? {
            continue;
        }
        match start.midpoint(end) {
            middle if middle == start => kept.push(items[start].clone()),
            middle => pending.extend([(middle, end), (start, middle)]),
        }
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::shed;

    #[test]
    fn earlier_items_go_first() {
        let reaching = |goal| shed(&[1, 2, 3, 4, 5], |rest| Ok::<_, ()>(rest.iter().sum::<i32>() >= goal)).unwrap();
        assert_eq!([0, 5, 10, 15].map(reaching), [vec![], vec![5], vec![3, 4, 5], vec![1, 2, 3, 4, 5]]);
    }
}
