//! Brent's method for finding that a board has been as it is before.

/// A board from the past, which is replaced after twice as many looks each time.
pub struct Repeats<T> {
    /// With the generations that were left then.
    landmark: Option<(T, u64)>,
    looks: u64,
}

impl<T> Default for Repeats<T> {
    fn default() -> Self {
        Self { landmark: None, looks: 0 }
    }
}

impl<T> Repeats<T> {
    /// If the board `is_same` as the landmark, takes as many whole periods as there are off `left`, and says how many.
    pub fn skip(&mut self, left: &mut u64, is_same: impl FnOnce(&T) -> bool, now: impl FnOnce() -> T) -> u64 {
        self.looks += 1;
        if let Some((_, then)) = self.landmark.take_if(|(board, _)| is_same(board)) {
            let period = then - *left;
            return std::mem::replace(left, *left % period) / period;
        } else if self.looks.is_power_of_two() && *left > 0 {
            self.landmark = Some((now(), *left));
        }
        0
    }
}
