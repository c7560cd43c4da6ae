//! Printing on the consoles of the server and its clients.

use crate::world::Game;
use crate::world::messages::{Buffer, svc};

/// The time that handing a message to one client takes, beside its length.
const COST_PER_CLIENT: usize = 30;

impl Game {
    /// Prints on the server's console, unless the loop budget does not cover it.
    pub(in crate::world) fn print(&mut self, text: &[u8]) {
        self.charge_for_printing(text);
        if !self.is_running() || !self.has_overrun() {
            self.host.output.print(text);
        }
    }

    /// Prints on one client's console.
    pub fn print_to(&mut self, slot: usize, text: &[u8]) {
        self.charge_for_sending(text, 1);
        let quakeworld = self.host.level.quakeworld;
        if let Some(mailbox) = self.host.session.messages.clients.get_mut(slot) {
            write_print(&mut mailbox.reliable, quakeworld, text);
        }
    }

    /// Prints on every client's console, and on the server's.
    pub fn print_to_all(&mut self, text: &[u8]) {
        self.charge_for_sending(text, self.host.session.clients.len());
        write_print(&mut self.host.session.messages.everyone.reliable, self.host.level.quakeworld, text);
        self.print(text.strip_prefix(b"\x01").unwrap_or(text));
    }

    /// Charges the loop budget for sending text to so many clients.
    pub(in crate::world) fn charge_for_sending(&mut self, text: &[u8], clients: usize) {
        self.charge(u32::try_from(clients.saturating_mul(COST_PER_CLIENT + text.len())).unwrap_or(u32::MAX));
    }
}

fn write_print(buffer: &mut Buffer, quakeworld: bool, text: &[u8]) {
    const ALWAYS_SHOWN: u8 = 2;
    buffer.raw(if quakeworld { &[svc::PRINT, ALWAYS_SHOWN] } else { &[svc::PRINT] }).text(text);
}
