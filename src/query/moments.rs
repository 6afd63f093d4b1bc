//! Count, extremes, mean and deviation of a stream of values.

/// Sums distances from the first value and not the values, whose squares would cancel for a counter near 10^12.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub count: u64,
    pub min: f64,
    pub max: f64,
    origin: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn repeated(value: f64, count: u64) -> Moments {
        Moments { count, min: value, max: value, origin: value, sum: 0.0, squares: 0.0 }
    }

    /// `squares` is the sum of the values' own.
    pub fn stated(count: u64, [min, max]: [f64; 2], mean: f64, squares: f64) -> Moments {
        let squares = if min < max { (squares - count as f64 * mean * mean).max(0.0) } else { 0.0 };
        Moments { count, min, max, origin: mean, sum: 0.0, squares }
    }

    #[inline]
    pub fn add(&mut self, value: f64) {
        if self.count == 0 {
            *self = Moments::repeated(value, 0);
        }
        let distance = value - self.origin;
        (self.count, self.sum, self.squares) =
            (self.count + 1, self.sum + distance, self.squares + distance * distance);
        (self.min, self.max) = (self.min.min(value), self.max.max(value));
    }

    pub fn merge(&mut self, other: Moments) {
        if self.count == 0 {
            *self = other;
        } else if other.count > 0 {
            let (shift, count) = (other.origin - self.origin, other.count as f64);
            self.squares += other.squares + shift * (2.0 * other.sum + shift * count);
            (self.count, self.sum) = (self.count + other.count, self.sum + other.sum + shift * count);
            (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        }
    }

    /// With as many zeros as make `count` values.
    pub fn padded_to(mut self, count: usize) -> Moments {
        self.merge(Moments::repeated(0.0, (count as u64).saturating_sub(self.count)));
        self
    }

    pub fn mean(&self) -> f64 {
        self.origin + self.sum / self.count.max(1) as f64
    }

    /// Of the population.
    pub fn deviation(&self) -> f64 {
        let count = self.count.max(1) as f64;
        ((self.squares - self.sum * self.sum / count) / count).max(0.0).sqrt()
    }
}
