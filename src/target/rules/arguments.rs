//! How many arguments a builtin must be given, on the engines that count them.

use std::ops::RangeInclusive;

use super::engine::Rules;
use super::servers::*;

/// The fewest arguments, the most, and the numbers of the builtins that take so many.
type Counts = &'static [(usize, usize, &'static [u16])];

#[rustfmt::skip]
const DARKPLACES_COUNTS: Counts = &[
    (0, 0, &[7, 14, 17, 28, 29, 30, 91, 350, 454, 624, 642]),
    (0, 1, &[69, 519]),
    (0, 2, &[34, 460]),
    (1, 1, &[
        1, 9, 12, 13, 15, 19, 20, 26, 27, 31, 36, 37, 38, 40, 41, 43, 47, 60, 61, 62, 63, 65, 67, 68, 70, 75, 76, 77, 78,
        92, 99, 111, 112, 114, 117, 118, 119, 334, 335, 353, 354, 412, 413, 414, 415, 416, 418, 419, 420, 421, 422, 423,
        424, 425, 426, 432, 433, 441, 442, 445, 446, 453, 455, 459, 461, 462, 471, 472, 473, 475, 476, 477, 480, 481, 503,
        512, 514, 515, 516, 529, 530, 532, 534, 607,
    ]),
    (1, 2, &[51]),
    (1, 8, &[25, 45, 46, 81, 115, 225, 448, 482, 495, 510, 511, 518, 605]),
    (2, 2, &[
        2, 3, 35, 44, 52, 53, 54, 55, 56, 57, 58, 59, 64, 97, 110, 113, 218, 222, 227, 240, 333, 400, 401, 407, 434, 436,
        437, 438, 440, 447, 451, 452, 456, 463, 465, 466, 469, 474, 533, 535, 540, 542, 606, 613, 628,
    ]),
    (2, 3, &[22, 32, 93, 221, 228, 229, 230, 402, 403, 450, 517]),
    (2, 4, &[536, 538]),
    (2, 6, &[513]),
    (2, 8, &[21, 24, 72, 73, 94, 95, 226, 478, 479, 494, 639]),
    (3, 3, &[
        4, 18, 96, 98, 116, 232, 405, 411, 427, 428, 429, 430, 431, 435, 439, 443, 444, 449, 457, 464, 467, 468, 484, 485,
        501, 541, 629,
    ]),
    (3, 5, &[537]),
    (3, 8, &[224]),
    (4, 4, &[48, 74, 336, 406, 417, 486]),
    (4, 5, &[483]),
    (4, 7, &[8]),
    (4, 8, &[16, 337]),
    (5, 5, &[404, 409, 410]),
    (6, 8, &[90]),
    (7, 7, &[408]),
];
/// The builtins that DarkPlaces has only in a server, and names so.
#[rustfmt::skip]
const DARKPLACES_SERVERS: &[u16] = &[
    8, 16, 17, 19, 20, 21, 22, 24, 32, 34, 35, 40, 41, 44, 48, 52, 53, 54, 55, 56, 57, 58, 59, 64, 69, 73, 74, 75, 76,
    78, 90, 92, 232, 240, 333, 334, 335, 336, 337, 354, 400, 401, 404, 405, 406, 407, 408, 409, 410, 411, 412, 413,
    414, 415, 416, 417, 418, 419, 420, 421, 422, 423, 424, 425, 426, 427, 428, 429, 430, 431, 433, 440, 443, 451, 452,
    453, 454, 455, 456, 457, 483, 501, 628, 629,
];
const FTE_COUNTS: Counts = &[(2, 8, &[94, 95])];

impl Rules {
    /// What the engine calls a builtin when it objects to the number of its arguments.
    pub(crate) fn counted_name(self, number: u32, name: &str) -> String {
        let is_servers = DARKPLACES_SERVERS.iter().any(|&own| u32::from(own) == number);
        [
            if self.is(FTE) {
                "PF_"
            } else if is_servers {
                "VM_SV_"
            } else {
                "VM_"
            },
            name,
        ]
        .concat()
    }

    /// How many arguments the builtin with this number takes, if the engine stops on any other count.
    pub(crate) fn argument_counts(self, number: u32) -> Option<RangeInclusive<usize>> {
        let (_, counts) =
            [(DARKPLACES, DARKPLACES_COUNTS), (FTE, FTE_COUNTS)].into_iter().find(|&(of, _)| self.is(of))?;
        let row = counts.iter().find(|(.., numbers)| numbers.iter().any(|&own| u32::from(own) == number));
        row.map(|&(fewest, most, _)| fewest..=most)
    }
}
