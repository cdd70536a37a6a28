//! The linear equations that some points satisfy: Karr, "Affine Relationships Among Variables of a Program" (1976).

use crate::logic::{Linear, Rational, Relation, Term};

/// Each equation is a row of coefficients, one for each coordinate and then the constant. Each has a leading coordinate
/// of its own, which it gives in terms of later ones. `None` stands for no point at all.
#[derive(Clone, Default)]
pub struct AffineHull(Option<Vec<Vec<Rational>>>);

impl AffineHull {
    pub fn add(&mut self, point: &[Rational]) {
        let Some(equations) = &mut self.0 else {
            let unit = |k: usize| (0..point.len()).map(move |other| Rational::from(other == k));
            self.0 = Some((0..point.len()).map(|k| unit(k).chain([-&point[k]]).collect()).collect());
            return;
        };
        let residue = |row: &[Rational]| {
            let products = row.iter().zip(point).filter(|(coefficient, _)| !coefficient.is_zero());
            products.fold(row[point.len()].clone(), |sum, (coefficient, value)| &sum + &(coefficient * value))
        };
        let Some(last_broken) = equations.iter().rposition(|row| !residue(row).is_zero()) else { return };
        let pivot = equations.remove(last_broken);
        for row in &mut equations[..last_broken] {
            let factor = &residue(row) / &residue(&pivot);
            *row = row.iter().zip(&pivot).map(|(own, other)| own - &(other * &factor)).collect();
        }
    }

    /// The equations, with these terms for the coordinates.
    pub fn equations(&self, coordinates: &[Term]) -> Vec<Term> {
        let equation = |row: &Vec<Rational>| {
            let add = |sum: Linear, (term, coefficient)| sum.plus_scaled(&Linear::of(term), coefficient);
            coordinates.iter().zip(row).fold(Linear::number(row[coordinates.len()].clone()), add).compare(Relation::Eq)
        };
        self.0.iter().flatten().map(equation).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logic::{Frame, Sort, Symbol};

    #[test]
    fn three_points_of_a_plane_leave_its_equation_and_a_fourth_leaves_none() {
        let [x, y, z] = [0, 1, 2].map(|id| Term::read(Symbol { id, frame: Frame::NOW }, Sort::Int, []));
        let coordinates = [x.clone(), y.clone(), z.clone()];
        let mut hull = AffineHull::default();
        for point in [[3, 0, 3], [1, 1, 3], [5, 0, 5]] {
            hull.add(&point.map(Rational::from));
        }
        assert_eq!(hull.equations(&coordinates), [x.plus(&y.times(&2.into())).equals(&z)]);
        hull.add(&[1, 1, 1].map(Rational::from));
        assert_eq!(hull.equations(&coordinates), []);
    }
}
