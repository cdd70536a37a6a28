//! From the extremes that a search has found to cubes that no run should enter.

use indexmap::IndexMap;
use itertools::Itertools;

use super::envelope::{Plane, Point, envelope};
use super::extremes::{Reach, Table};
use super::template::Template;
use crate::base::budget::{Budget, GaveUp};
use crate::engines::views::Row;
use crate::logic::cube::Cube;
use crate::logic::{Linear, Relation, Term};

/// What is known of one direction.
struct Profile<'t> {
    template: &'t Template,
    position: usize,
    reaches: IndexMap<Row, Reach>,
    /// For each region in which a bound is wanted.
    planes: IndexMap<Row, Vec<Plane>>,
}

impl<'t> Profile<'t> {
    fn new(table: &'t Table, position: usize) -> Self {
        let template = &table.template;
        let reaches = table.reaches(position);
        let mut planes = IndexMap::new();
        for (&region, reach) in &reaches {
            if let Reach::Points(points) = reach
                && template.is_wanted(&template.directions[position], region)
            {
                planes.insert(region, envelope(points));
            }
        }
        Self { template, position, reaches, planes }
    }

    /// Whether the extremes in `region` are finite, and each passes `test`.
    fn all_extremes(&self, region: Row, test: impl Fn(&Point) -> bool) -> bool {
        matches!(&self.reaches[&region], Reach::Points(points) if points.iter().all(test))
    }

    /// How far the direction is above `plane`.
    fn excess(&self, plane: &Plane) -> Linear {
        let mut excess = self.template.directions[self.position].expression.clone();
        excess.constant = -&plane.offset;
        for (feature, slope) in self.template.features.iter().zip(&plane.slopes) {
            excess = excess.plus_scaled(&Linear::of(feature), &-slope);
        }
        excess
    }
}

/// Cubes of numeric literals, each with a guard that is as wide as it can be.
struct Claims<'t> {
    template: &'t Template,
    regions: Vec<Row>,
    /// The literals, a region, and the bits of it that the guard has.
    made: Vec<(Vec<Term>, Row, Row)>,
}

impl Claims<'_> {
    /// Denies `literals` in `region`, and in as many others as it can in which they are `unseen`.
    fn deny(&mut self, literals: Vec<Term>, region: Row, unseen: impl Fn(Row) -> bool) {
        let is_covered =
            self.made.iter().any(|(known, other, bits)| (other ^ region) & bits == 0 && *known == literals);
        if !is_covered && !literals.iter().any(Term::is_false) && unseen(region) {
            let seen_in = self.regions.iter().copied().filter(|&other| !unseen(other)).collect_vec();
            self.made.push((literals, region, self.template.atoms.separate(region, &seen_in)));
        }
    }

    fn cubes(self) -> impl Iterator<Item = Cube> {
        let Template { atoms, order, .. } = self.template;
        let cube = |(literals, region, bits)| {
            Cube::new([atoms.literals(region, bits), literals, vec![order.clone()]].concat())
        };
        self.made.into_iter().map(cube)
    }
}

/// The states beyond each plane; and where a direction takes just two values, as with a clock that has or has not been
/// reset in this round, the states between them. The narrowest and shortest cubes come first.
pub fn claims(table: &Table, budget: &Budget) -> Result<Vec<Cube>, GaveUp> {
    let mut cubes = Vec::new();
    for position in (0..table.template.directions.len()).step_by(2) {
        budget.check()?;
        let [down, up] = [position, position + 1].map(|position| Profile::new(table, position));
        let regions = up.reaches.keys().copied().collect();
        let mut claims = Claims { template: &table.template, regions, made: Vec::new() };
        for profile in [&down, &up] {
            for (&region, planes) in &profile.planes {
                for plane in planes {
                    let is_under =
                        |other| profile.all_extremes(other, |point| point.value <= plane.at(&point.features));
                    claims.deny(vec![profile.excess(plane).negated().compare(Relation::Lt)], region, is_under);
                }
            }
        }
        let two_valued = table.two_valued(position);
        for region in &two_valued {
            let [Some(floors), Some(ceilings)] = [&down, &up].map(|profile| profile.planes.get(region)) else {
                continue;
            };
            for (floor, ceiling) in floors.iter().cartesian_product(ceilings) {
                let is_outside = |features: &[_], value| value >= ceiling.at(features) || -&value >= floor.at(features);
                let has_none_between = |other| {
                    two_valued.contains(&other)
                        && up.all_extremes(other, |point| is_outside(&point.features, point.value.clone()))
                        && down.all_extremes(other, |point| is_outside(&point.features, -&point.value))
                };
                let between = [down.excess(floor), up.excess(ceiling)].map(|excess| excess.compare(Relation::Lt));
                if down.excess(floor) != up.excess(ceiling).negated() {
                    claims.deny(between.into(), *region, has_none_between);
                }
            }
        }
        cubes.extend(claims.cubes());
    }
    cubes.sort_by_key(|cube| (cube.width, cube.literals.len()));
    Ok(cubes)
}
