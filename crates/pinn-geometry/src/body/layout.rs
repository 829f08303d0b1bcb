//! One box of parameters for the inside of a shape, or for a piece of its boundary.
//!
//! Its image holds the set, and is chosen so that little of it is wasted: the bounding box if that
//! will do, else the balls or shells that hold the shape, and else many small tiles.

use std::sync::Arc;

use super::crossings::{arcs, breaks};
use super::rounded::Rounded;
use super::shell::Shell;
use super::tile::{Map, Tile};
use crate::proof::{Truth, Wall, all};
use crate::shape::Flaw;
use crate::span::{self, Span};
use crate::{Rng, Sampler};

/// A layout of which the set fills this share is not improved.
const GOOD_SHARE: f64 = 0.125;
/// The points of a first survey, and of one that measures a share.
const GLANCE: usize = 512;
const SURVEY: usize = 8192;
/// With fewer of a survey's points than this, rejection is hopeless.
const LEAST_HITS: f64 = 3.5;
const MOST_TILES: usize = 4096;
/// Tiles are split this often between surveys, for at most so many surveys.
const SPLITS: usize = 4;
const ROUNDS: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub shape: Arc<Rounded>,
    pub facet: Option<usize>,
    /// The parameters: those of a lone tile, or a unit box whose first axis also picks the tile.
    pub spans: Vec<Span>,
    /// Of the image.
    pub ln_measure: f64,
    /// How much of the image belongs to the set, by a survey unless it `is_filled`.
    pub share: f64,
    pub is_filled: bool,
    tiles: Vec<Tile>,
    /// The share of the image that each tile and those before it have.
    cumulative: Vec<f64>,
}

impl Layout {
    pub fn inside(shape: &Arc<Rounded>) -> Result<Self, Flaw> {
        let bounds = clipped(&shape.bounds, &shape.bounds, None).ok_or(Flaw::Empty)?;
        let plain = Self::new(shape, None, vec![Tile::straight(bounds)]).surveyed();
        let (mut tiles, mut is_filled) = (Vec::new(), shape.solid.hulls.len() == 1);
        for (hull, &primitive) in shape.solid.hulls.iter().enumerate() {
            let shell = shape.solid.primitives[primitive]
                .sphere
                .and_then(|wall| Shell::inside(shape, wall));
            is_filled &= shell.as_ref().is_some_and(|shell| shell.1);
            let tile = match shell {
                Some((shell, _)) => Some(Tile::round(shell)),
                None => clipped(&shape.boxes[primitive], &shape.bounds, None).map(Tile::straight),
            };
            tiles.extend(tile.map(|tile| Tile { hull: Some(hull), ..tile }));
        }
        // Nested integrals over a disk are quick enough, and find the peaks of their formulas.
        if tiles.is_empty() || (plain.share >= GOOD_SHARE && !(is_filled && shape.dimension() > 2))
        {
            return plain.refined();
        }
        let hulls = Self { is_filled, ..Self::new(shape, None, tiles) };
        if hulls.ln_measure < plain.ln_measure { hulls.surveyed() } else { plain }.refined()
    }

    /// The pieces of `facet` that bound the shape. Those of a curve are exact.
    pub fn of_facet(shape: &Arc<Rounded>, facet: usize) -> Vec<Self> {
        let Some(tile) = tile_of(shape, facet) else { return Vec::new() };
        let layout = |tile| Self::new(shape, Some(facet), vec![tile]);
        if shape.dimension() == 2 {
            return arcs(shape, facet, &tile)
                .into_iter()
                .map(|arc| Self { is_filled: true, ..layout(arc) })
                .collect();
        }
        let sides = shape.is_alone(facet).then(|| shape.sides_at(&tile.point(&tile.middle())));
        let whole = layout(tile);
        let at_middle = sides.and_then(|sides| shape.solid.decide(sides, Some(facet)));
        match at_middle.or_else(|| whole.holds_on(&whole.tiles[0])) {
            Some(false) => Vec::new(),
            holds => Self { is_filled: holds.is_some(), ..whole }
                .surveyed()
                .refined()
                .into_iter()
                .collect(),
        }
    }

    fn new(shape: &Arc<Rounded>, facet: Option<usize>, tiles: Vec<Tile>) -> Self {
        let largest = tiles.iter().map(Tile::ln_measure).fold(f64::MIN, f64::max);
        let mut total = 0.0;
        let mut running = |tile: &Tile| {
            total += (tile.ln_measure() - largest).exp();
            total
        };
        let mut cumulative: Vec<f64> = tiles.iter().map(&mut running).collect();
        cumulative.iter_mut().for_each(|sum| *sum /= total);
        let unit =
            |span: &Span| if tiles.len() == 1 { *span } else { (0.0, f64::from(span.0 < span.1)) };
        let (spans, ln_measure) = (tiles[0].spans.iter().map(unit).collect(), largest + total.ln());
        Self {
            shape: shape.clone(),
            facet,
            spans,
            ln_measure,
            share: 1.0,
            is_filled: false,
            tiles,
            cumulative,
        }
    }

    fn surveyed(self) -> Self {
        let share_of = |count| {
            let (mut point, mut hits) = (vec![0.0; self.spans.len()], 0);
            Sampler::LowDiscrepancy.spread(&self.spans, count, &mut Rng::new(0, 0), |at| {
                hits += usize::from(self.place(at, &mut point) == Some(true));
            });
            hits as f64 / count as f64
        };
        let share = if self.is_filled || share_of(GLANCE) == 1.0 { 1.0 } else { share_of(SURVEY) };
        Self { share, ..self }
    }

    /// Splits the tiles and drops those that miss the set, until the set fills enough of them.
    fn refined(mut self) -> Result<Self, Flaw> {
        for _ in 0..ROUNDS {
            if self.share >= GOOD_SHARE {
                break;
            }
            let mut tiles = self.tiles.clone();
            for _ in 0..SPLITS {
                if 2 * tiles.len() <= MOST_TILES {
                    tiles = tiles.into_iter().flat_map(|tile| self.useful_parts(tile)).collect();
                }
            }
            if tiles.is_empty() {
                return Err(Flaw::Empty);
            }
            let is_last = 2 * tiles.len() > MOST_TILES;
            self = Self::new(&self.shape, self.facet, tiles).surveyed();
            if is_last {
                break;
            }
        }
        if self.share * SURVEY as f64 > LEAST_HITS { Ok(self) } else { Err(Flaw::Thin) }
    }

    fn useful_parts(&self, tile: Tile) -> Vec<Tile> {
        if tile.likely_box().is_none() || self.holds_on(&tile) == Some(true) {
            return vec![tile];
        }
        tile.split(&self.shape)
            .into_iter()
            .filter(|part| self.holds_on(part) != Some(false))
            .collect()
    }

    fn holds_on(&self, tile: &Tile) -> Truth {
        let (centre, reach) = tile.likely_box()?;
        self.shape.solid.decide(self.shape.sides_around(&centre, &reach), self.facet)
    }

    /// Writes the point with these `parameters`, and says whether it belongs to the set; `None` at
    /// its edge.
    pub fn place(&self, parameters: &[f64], point: &mut [f64]) -> Truth {
        let tile = self.position(parameters, point);
        if self.is_filled {
            return Some(true);
        }
        // Where hulls overlap, a point is drawn from the first.
        let solid = &self.shape.solid;
        let hull = tile.hull.filter(|_| solid.hulls.len() > 1);
        if self.facet.is_none() && hull.is_none() {
            return self.shape.holds(point, None);
        }
        let sides = self.shape.sides_at(point);
        let is_first = hull.map_or(Some(true), |hull| {
            let is_in = |hulls| solid.is_in_any(&sides, hulls);
            all([is_in(&solid.hulls[hull..=hull]), is_in(&solid.hulls[..hull]).map(|is| !is)])
        });
        all([is_first, solid.decide(sides, self.facet)])
    }

    /// Writes the point with the parameters `fractions`, and gives its tile.
    pub fn position(&self, fractions: &[f64], point: &mut [f64]) -> &Tile {
        if let Some(tile) = self.lone_tile() {
            tile.place(fractions, point);
            return tile;
        }
        let picking = self.spans.iter().position(|span| span.0 < span.1).unwrap_or(0);
        let index = self
            .cumulative
            .partition_point(|&sum| sum <= fractions[picking])
            .min(self.tiles.len() - 1);
        let before = index.checked_sub(1).map_or(0.0, |previous| self.cumulative[previous]);
        let (tile, mut own) = (&self.tiles[index], fractions.to_vec());
        own[picking] =
            (own[picking] - before) / (self.cumulative[index] - before).max(f64::MIN_POSITIVE);
        own.iter_mut().zip(&tile.spans).for_each(|(at, &span)| *at = span::along(span, *at));
        tile.place(&own, point);
        tile
    }

    /// Its only tile, if its map is continuous.
    pub fn lone_tile(&self) -> Option<&Tile> {
        self.tiles.first().filter(|_| self.tiles.len() == 1)
    }

    /// Whether its parameters are the coordinates.
    pub fn is_straight(&self) -> bool {
        self.lone_tile().is_some_and(|tile| matches!(tile.map, Map::Straight))
    }

    /// A box that holds the image of the parameters `spans`; `None` if the set has none of it.
    pub fn extent(&self, spans: &[Span]) -> Option<Vec<Span>> {
        let part = self.lone_tile().map(|tile| Tile { spans: spans.to_vec(), ..tile.clone() });
        let Some((centre, reach)) = part.as_ref().and_then(Tile::certain_box) else {
            return Some(
                self.facet.map_or(self.shape.bounds.clone(), |facet| self.shape.box_of(facet)),
            );
        };
        let holds = self.shape.solid.decide(self.shape.sides_around(&centre, &reach), self.facet);
        (holds != Some(false))
            .then(|| centre.iter().zip(reach).map(|(c, r)| (c - r, c + r)).collect())
    }

    /// As [`breaks`]; none if it is filled.
    pub fn breaks(&self, parameters: &[f64], axis: usize) -> Vec<f64> {
        let tile = self.lone_tile().filter(|_| !self.is_filled);
        tile.map_or(Vec::new(), |tile| breaks(&self.shape, tile, parameters, axis))
    }
}

/// What two boxes share, if that extends along every axis but a `fixed` one.
fn clipped(spans: &[Span], bounds: &[Span], fixed: Option<usize>) -> Option<Vec<Span>> {
    let clip = |(axis, (span, &bound)): (usize, (&Span, &Span))| {
        let (low, high) = (span.0.max(bound.0), span.1.min(bound.1));
        let slack = span::slack(bound);
        if fixed == Some(axis) {
            (low - high <= slack).then_some(*span)
        } else {
            (high - low > slack).then_some((low, high))
        }
    };
    spans.iter().zip(bounds).enumerate().map(clip).collect()
}

/// A tile that holds all that `facet` may give to the boundary.
fn tile_of(shape: &Rounded, facet: usize) -> Option<Tile> {
    let hull = match shape.solid.hulls[..] {
        [only] if shape.dimension() > 3 => shape.solid.primitives[only].sphere,
        _ => None,
    };
    let around = hull.and_then(|wall| Shell::inside(shape, wall)).map(|shell| shell.0);
    Some(match shape.wall_of(facet) {
        Wall::Line { .. } => Tile::segment(shape.corners[facet].clone()),
        Wall::Sphere { centre, radius } => {
            let concentric = around.filter(|shell| shell.centre() == centre);
            Tile::round(concentric.unwrap_or_else(|| Shell::ball(centre, *radius)).sphere(*radius))
        }
        &Wall::Plane { axis, at } => {
            let flat = Tile::straight(clipped(&shape.box_of(facet), &shape.bounds, Some(axis))?);
            match around {
                Some(shell) => {
                    let round = Tile::round(shell.section(axis, at)?);
                    if round.ln_measure() < flat.ln_measure() { round } else { flat }
                }
                None => flat,
            }
        }
    })
}
