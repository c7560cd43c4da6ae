//! The engine's calls that generated code may surround.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::merge) enum EntryPoint {
    StartFrame,
    PlayerPreThink,
    PlayerPostThink,
    ClientConnect,
    ClientDisconnect,
    SetNewParms,
    SetChangeParms,
}

impl EntryPoint {
    pub(in crate::merge) const ALL: [Self; 7] = [
        Self::StartFrame,
        Self::PlayerPreThink,
        Self::PlayerPostThink,
        Self::ClientConnect,
        Self::ClientDisconnect,
        Self::SetNewParms,
        Self::SetChangeParms,
    ];

    pub(in crate::merge) fn name(self) -> Vec<u8> {
        format!("{self:?}").into_bytes()
    }
}
