import { Button, Group, MultiSelect, Paper, Text, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import type { Group as UserGroup } from "@/api/schema";
import { useReplacing } from "@/api/useReplacing";
import { ActionDialog } from "@/ui/ActionDialog";
import { AskButton } from "@/ui/AskButton";
import { Empty } from "@/ui/Empty";
import { Field } from "@/ui/Field";
import { Fresh } from "@/ui/Fresh";
import { Loaded } from "@/ui/Loaded";
import { useUrlPaged } from "@/ui/Pager";
import { Replaces } from "@/ui/Replaces";
import { PeopleHeader } from "./PeopleHeader";
import { groupsQuery, usersQuery } from "./queries";
import { t } from "./strings";

const route = "/api/v1/groups/{name}";

export default function GroupsPage() {
  const list = useQuery(groupsQuery);
  const [shown, pager] = useUrlPaged(list.data ?? []);
  const [editing, setEditing] = useState<UserGroup>();
  return (
    <>
      <PeopleHeader tab="groups" onAdd={() => setEditing({ name: "", members: [] })} />
      <Loaded query={list}>
        {() => (
          <Paper className="rows">
            {shown.map(({ name, members }) => (
              <Group key={name} gap="sm">
                <strong className="wrap">{name}</strong>
                <Text size="sm" c="dimmed" flex="1 1 160px" lineClamp={2}>
                  {members.join(", ")}
                </Text>
                <Button variant="default" size="xs" onClick={() => setEditing({ name, members })}>
                  {t("edit")}
                </Button>
                <AskButton
                  title={name}
                  verb={t("delete")}
                  action={() => call(api.DELETE(route, { params: { path: { name } } }))}
                >
                  <Fresh query={groupsQuery} unknown={t("membersUnknown")}>
                    {(groups) => {
                      const count = groups.find((group) => group.name === name)?.members.length;
                      return count === undefined ? t("alreadyRemoved") : t("deleteGroupHint", { count });
                    }}
                  </Fresh>
                </AskButton>
              </Group>
            ))}
            {shown.length === 0 && <Empty title={t("noGroups")} hint={t("noGroupsHint")} />}
          </Paper>
        )}
      </Loaded>
      {pager}
      {editing && <GroupDialog start={editing} onClose={() => setEditing(undefined)} />}
    </>
  );
}

function GroupDialog({ start, onClose }: { start: UserGroup; onClose: () => void }) {
  const [typed, setName] = useState(start.name);
  const [members, setMembers] = useState(start.members);
  const name = typed.trim().toLowerCase();
  const users = useQuery(usersQuery).data ?? [];
  const { replaced, guarded } = useReplacing(
    groupsQuery,
    (groups) => groups.find((group) => group.name === name)?.members,
    start.name ? start.members : undefined,
  );
  // Saving under such a name would replace that group's members.
  const taken = Boolean(replaced) && !start.name;
  return (
    <ActionDialog
      title={start.name || t("add-groups")}
      verb={t("save")}
      disabled={taken}
      action={() => guarded(() => call(api.PUT(route, { params: { path: { name } }, body: { members } })))}
      onClose={onClose}
    >
      {!start.name && (
        <Field name="name">
          <TextInput
            label={t("name")}
            required
            data-autofocus
            error={taken && t("nameTaken")}
            value={typed}
            onChange={(event) => setName(event.target.value)}
          />
        </Field>
      )}
      <Field name="members">
        <MultiSelect
          label={t("members")}
          searchable
          hidePickedOptions
          limit={20}
          comboboxProps={{ position: "top" }}
          data={users.map((user) => user.name)}
          value={members}
          onChange={setMembers}
        />
      </Field>
      {replaced && !taken && (
        <Replaces title={t("membersChanged")} of={replaced}>
          {replaced.join(", ")}
        </Replaces>
      )}
    </ActionDialog>
  );
}
