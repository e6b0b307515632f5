import { publish } from "@/api/publish";
import { PublishFlow } from "@/features/publish/PublishFlow";
import { useScope } from "@/lib/useScope";
import { Section } from "@/ui/Section";
import { t } from "./strings";
import { useZipFields } from "./useZipFields";

export default function ImportPage() {
  const scope = useScope();
  const { fields, request, subject } = useZipFields();
  return (
    <>
      <Section title={t("importZip")} hint={t("importHint")}>
        {fields}
      </Section>
      {request && (
        <PublishFlow
          subject={subject}
          send={(options) => publish(scope.name, { ...request, base: scope.revision, ...options })}
        />
      )}
    </>
  );
}
