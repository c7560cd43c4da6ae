//! Groups, identities and dynamic fields in a snapshot.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::groups::{Group, Groups, Made};
use super::{MAX_HANDLE, Objects, grown};
use crate::link::MAX_PROGS;
use crate::link::mutator::deaths::Life;
use crate::vm::Machine;
use crate::vm::snapshot::{RestoreError, Restored, ensure};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::vm) struct SavedObjects {
    /// The number, the name and the parent of each group that was made.
    groups: Vec<(u32, BString, u32)>,
    groups_made: u32,
    /// Each entity that is not the map's, and its group.
    members: Vec<(u32, u32)>,
    /// Each entity that has an identity, and that.
    identities: Vec<(u32, u32)>,
    last_identity: u32,
    /// An entity, a name and a text.
    dynamic_fields: Vec<(u32, BString, BString)>,
    #[serde(default)]
    lives: Vec<Life>,
}

impl SavedObjects {
    pub(crate) fn of(machine: &Machine) -> Self {
        let objects @ Objects { groups, last_identity, lives, extras: _, identified: _, dynamic_bytes: _, removals: _ } =
            &machine.objects;
        let Groups { made, made_count, of_entity: _, selected: _ } = groups;
        let entities = || machine.entities().map(|entity| (machine.number(entity), entity));
        let members = entities().filter_map(|(number, entity)| Some((number, machine.group_of(entity)?.0)));
        let identities = entities().filter_map(|(number, _)| Some((number, objects.extras(number)?.identity)));
        let fields = entities().flat_map(|(number, entity)| {
            machine.dynamic_fields(entity).map(move |(name, text)| (number, name.into(), text.into()))
        });
        let groups = made.iter().map(|(group, made)| (group.0, made.name[..].into(), made.parent.0));
        Self {
            groups: groups.collect(),
            groups_made: *made_count,
            members: members.filter(|&(_, group)| Group(group) != Group::MAP).collect(),
            identities: identities.filter(|&(_, identity)| identity != 0).collect(),
            last_identity: *last_identity,
            dynamic_fields: fields.collect(),
            lives: lives.clone(),
        }
    }

    /// The entities and the addons must be there already.
    pub(crate) fn restore(&self, machine: &mut Machine) -> Restored {
        ensure(self.groups_made <= MAX_HANDLE && self.last_identity <= MAX_HANDLE, "groups")?;
        let live =
            |machine: &Machine, number: u32| machine.entity_in_use(number).ok_or(RestoreError::Damaged("objects"));
        for &(group, ref name, parent) in &self.groups {
            let was_made = (MAX_PROGS as u32..MAX_PROGS as u32 + self.groups_made).contains(&group);
            ensure(was_made && parent < group && machine.group_name(Group(parent)).is_some(), "groups")?;
            machine.objects.groups.made.insert(Group(group), Made { name: name[..].into(), parent: Group(parent) });
        }
        (machine.objects.groups.made_count, machine.objects.last_identity) = (self.groups_made, self.last_identity);
        machine.objects.lives = self.lives.iter().copied().take(machine.entity_count() as usize).collect();
        for &(number, group) in &self.members {
            ensure(machine.group_name(Group(group)).is_some(), "groups")?;
            machine.set_group(live(machine, number)?, Group(group))?;
        }
        for &(number, identity) in &self.identities {
            live(machine, number)?;
            let extras = grown(&mut machine.objects.extras, number).get_or_insert_default();
            let is_new = std::mem::replace(&mut extras.identity, identity) == 0
                && machine.objects.identified.insert(identity, number).is_none();
            ensure(is_new && (1..=self.last_identity).contains(&identity), "identities")?;
        }
        for (number, name, text) in &self.dynamic_fields {
            machine.set_dynamic_field(live(machine, *number)?, name, text)?;
        }
        Ok(())
    }
}
