//! The linear equations that some points satisfy: Karr, "Affine Relationships Among Variables of a Program" (1976).

use crate::engines::null_space::NullSpace;
use crate::logic::{Rational, Relation, Term};

/// Each equation has a coefficient for each coordinate, and then its constant. It gives its leading coordinate in terms
/// of later ones. `None` stands for no point at all.
#[derive(Default)]
pub struct AffineHull(Option<NullSpace>);

impl AffineHull {
    pub fn add(&mut self, point: &[Rational]) {
        let equations = self.0.get_or_insert_with(|| NullSpace::whole(point.len() + 1));
        equations.restrict(&[point, &[Rational::ONE]].concat());
    }

    /// The equations, with these terms for the coordinates.
    pub fn equations(&self, coordinates: &[Term]) -> Vec<Term> {
        let terms = [coordinates, &[Term::int(1)]].concat();
        let sums = self.0.iter().flat_map(|equations| equations.combinations(&terms));
        sums.map(|(_, sum)| sum.compare(Relation::Eq)).collect()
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
