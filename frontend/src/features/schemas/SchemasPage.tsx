import { Button, Group, Paper, Text, TextInput } from "@mantine/core";
import { queryOptions, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useParams } from "react-router";
import { api, call } from "@/api/client";
import { useMay } from "@/api/rights";
import type { Finding, SchemaRequest } from "@/api/schema";
import { useReplacing } from "@/api/useReplacing";
import { CodeEditor, TextDiff } from "@/editor";
import { ActionDialog } from "@/ui/ActionDialog";
import { AskButton } from "@/ui/AskButton";
import { Empty } from "@/ui/Empty";
import { Field } from "@/ui/Field";
import { Findings } from "@/ui/Findings";
import { Loaded } from "@/ui/Loaded";
import { Notice } from "@/ui/Notice";
import { PageHeader } from "@/ui/PageHeader";
import { Replaces } from "@/ui/Replaces";
import { Time } from "@/ui/Time";
import { t } from "./strings";

const route = "/api/v1/apps/{app}/schemas";
const blank = { file: "", text: `${JSON.stringify({ type: "object", required: [], properties: {} }, null, 2)}\n` };

const schemasQuery = (app: string) =>
  queryOptions({ queryKey: ["schemas", app], queryFn: () => call(api.GET(route, { params: { path: { app } } })) });

export default function SchemasPage() {
  const { app = "" } = useParams();
  const path = { app };
  const list = useQuery(schemasQuery(app));
  const [editing, setEditing] = useState<SchemaRequest>();
  const owns = useMay()("owner", `${app}/*/*`);
  const [violations, setViolations] = useState<Finding[]>([]);
  const save = async (body: SchemaRequest) =>
    setViolations((await call(api.PUT(route, { params: { path }, body }))).violations);
  return (
    <>
      <PageHeader title={t("title", { app })} hint={t("hint")}>
        {owns && <Button onClick={() => setEditing(blank)}>{t("attach")}</Button>}
      </PageHeader>
      {violations.length > 0 && (
        <Notice tone="warn" title={t("violations")}>
          <Findings findings={violations} />
        </Notice>
      )}
      <Loaded query={list}>
        {({ schemas }) => (
          <Paper className="rows">
            {schemas.map(({ file, text, updatedBy, updatedAt }) => (
              <Group key={file} gap="sm">
                <strong className="mono wrap">{file}</strong>
                <Text size="xs" c="dimmed" flex={1}>
                  {updatedBy} · <Time at={updatedAt} />
                </Text>
                <Button variant="default" size="xs" onClick={() => setEditing({ file, text })}>
                  {t(owns ? "edit" : "view")}
                </Button>
                {owns && (
                  <AskButton
                    title={file}
                    verb={t("detach")}
                    action={() =>
                      call(api.DELETE(route, { params: { path, query: { file } } })).then(() => setViolations([]))
                    }
                  >
                    {t("detachHint", { app })}
                  </AskButton>
                )}
              </Group>
            ))}
            {schemas.length === 0 && <Empty title={t("none")} hint={t("noneHint")} />}
          </Paper>
        )}
      </Loaded>
      {editing && (
        <SchemaDialog app={app} start={editing} readOnly={!owns} save={save} onClose={() => setEditing(undefined)} />
      )}
    </>
  );
}

interface DialogProps {
  app: string;
  start: SchemaRequest;
  readOnly: boolean;
  save: (schema: SchemaRequest) => Promise<void>;
  onClose: () => void;
}

function SchemaDialog({ app, start, readOnly, save, onClose }: DialogProps) {
  const [file, setFile] = useState(start.file);
  const [text, setText] = useState(start.text);
  const { replaced, guarded } = useReplacing(
    schemasQuery(app),
    ({ schemas }) => schemas.find((schema) => schema.file === file.trim())?.text,
    start.file ? start.text : undefined,
  );
  return (
    <ActionDialog
      title={start.file || t("attach")}
      verb={t("save")}
      size="xl"
      disabled={readOnly}
      action={() => guarded(() => save({ file: file.trim(), text }))}
      onClose={onClose}
    >
      {!start.file && (
        <Field name="file">
          <TextInput
            label={t("fileName")}
            placeholder="limits.properties"
            required
            data-autofocus
            value={file}
            onChange={(event) => setFile(event.target.value)}
          />
        </Field>
      )}
      <CodeEditor label="JSON Schema" format="json" text={text} onChange={readOnly ? undefined : setText} />
      {replaced !== undefined && !readOnly && (
        <Replaces title={t(start.file ? "changedMeanwhile" : "hasOne", { file: file.trim() })} of={replaced}>
          <TextDiff name={file} before={replaced} after={text} format="json" />
        </Replaces>
      )}
    </ActionDialog>
  );
}
