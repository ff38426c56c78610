//! What empty space does. As in Golly, a board keeps only the cells that differ from it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Background {
    Dead,
    /// Under B0, if full space stays full.
    Alive,
    /// Under B0 otherwise: it is alive in odd generations.
    Flashing,
}

impl Background {
    pub fn of(is_empty_space_born: bool, does_full_space_survive: bool) -> Self {
        match (is_empty_space_born, does_full_space_survive) {
            (false, _) => Background::Dead,
            (true, true) => Background::Alive,
            (true, false) => Background::Flashing,
        }
    }

    pub fn is_alive(self, is_odd_generation: bool) -> bool {
        self == Background::Alive || (self == Background::Flashing && is_odd_generation)
    }

    /// The state that engines and patterns in SQL give a kept cell. So they need not know the generation.
    pub fn state(self, is_odd_generation: bool) -> u8 {
        1 + u8::from(self == Background::Flashing && is_odd_generation)
    }
}

/// The next state of a cell under a rule in which what does not survive fades through the further states.
pub fn faded(state: u8, lives: bool, states: u16) -> u8 {
    match state {
        0 | 1 if lives => 1,
        0 => 0,
        _ => ((u16::from(state) + 1) % states) as u8,
    }
}
