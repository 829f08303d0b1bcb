//! Near neighbours among points, by a k-d tree.

use pinn_geometry::Points;

/// The distinct points of a list, arranged so that the middle one of each range splits the rest.
#[derive(Debug)]
pub(crate) struct Tree<'a> {
    points: &'a Points,
    /// The index of each point, and the axis along which it splits.
    nodes: Vec<(usize, usize)>,
}

/// The nearest points so far, by rising distance, and how many more may be looked at.
struct Search<'a> {
    from: &'a [f64],
    found: &'a mut Vec<(f64, usize)>,
    wanted: usize,
    visits_left: usize,
}

/// The Euclidean distance, without overflow or underflow on the way.
pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    let differences = a.iter().zip(b).map(|(a, b)| a - b);
    let square: f64 = differences.clone().map(|difference| difference * difference).sum();
    if square.is_normal() { square.sqrt() } else { differences.fold(0.0, f64::hypot) }
}

impl<'a> Tree<'a> {
    /// Of points that coincide it holds the first.
    pub fn new(points: &'a Points) -> Self {
        let mut nodes: Vec<_> = (0..points.len()).map(|index| (index, 0)).collect();
        nodes.sort_by(|a, b| {
            let mut orders = points.point(a.0).iter().zip(points.point(b.0));
            let first = orders.find(|(a, b)| a != b);
            first.map_or(std::cmp::Ordering::Equal, |(a, b)| a.total_cmp(b))
        });
        nodes.dedup_by(|a, b| points.point(a.0) == points.point(b.0));
        arrange(points, &mut nodes);
        Self { points, nodes }
    }

    /// The indices of its points, with near ones mostly close together. On a line they are sorted.
    pub fn order(&self) -> Vec<usize> {
        self.nodes.iter().map(|node| node.0).collect()
    }

    /// Leaves in `found` the distances and indices of `wanted` points near `from`. They are the
    /// nearest, unless it takes more than `visits` points past the first descent to be sure.
    pub fn near(&self, from: &[f64], wanted: usize, visits: usize, found: &mut Vec<(f64, usize)>) {
        found.clear();
        self.search(&self.nodes, &mut Search { from, found, wanted, visits_left: visits }, false);
    }

    fn search(&self, nodes: &[(usize, usize)], search: &mut Search, is_detour: bool) {
        let middle = nodes.len() / 2;
        let Some(&(index, axis)) = nodes.get(middle) else { return };
        let point = self.points.point(index);
        let offset = search.from[axis] - point[axis];
        let (below, above) = (&nodes[..middle], &nodes[middle + 1..]);
        let (near, far) = if offset < 0.0 { (below, above) } else { (above, below) };
        self.search(near, search, is_detour);
        search.visits_left = search.visits_left.saturating_sub(is_detour.into());
        if offset.abs() < search.reach() {
            search.offer(distance(search.from, point), index);
            if search.visits_left > 0 {
                self.search(far, search, true);
            }
        }
    }
}

impl Search<'_> {
    fn reach(&self) -> f64 {
        self.found.get(self.wanted - 1).map_or(f64::INFINITY, |farthest| farthest.0)
    }

    fn offer(&mut self, distance: f64, index: usize) {
        let position = self.found.partition_point(|known| known.0 <= distance);
        self.found.insert(position, (distance, index));
        self.found.truncate(self.wanted);
    }
}

/// Splits at the median of the widest axis, and then each half in turn.
fn arrange(points: &Points, nodes: &mut [(usize, usize)]) {
    if nodes.len() < 2 {
        return;
    }
    let widths = (0..points.dimension()).map(|axis| {
        let values = nodes.iter().map(|node| points.point(node.0)[axis]);
        (values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min), axis)
    });
    let axis = widths.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |widest| widest.1);
    let along = |node: &(usize, usize)| points.point(node.0)[axis];
    let (below, middle, above) = nodes.select_nth_unstable_by(nodes.len() / 2, |a, b| {
        along(a).total_cmp(&along(b)).then(a.0.cmp(&b.0))
    });
    middle.1 = axis;
    arrange(points, below);
    arrange(points, above);
}
