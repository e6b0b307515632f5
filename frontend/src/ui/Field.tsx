import {
  cloneElement,
  createContext,
  type Dispatch,
  type ReactElement,
  type ReactNode,
  type SetStateAction,
  useContext,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import type { FieldProblem } from "@/api/schema";
import type { TimeUnit } from "@/lib/format";
import { say } from "@/lib/phrases";

type SetList<Item> = Dispatch<SetStateAction<Item[]>>;

/** Where a form's refusals meet its inputs. */
interface Meeting {
  faults: FieldProblem[][];
  setFaults?: SetList<FieldProblem[]>;
  names: string[];
  setNames?: SetList<string>;
}

const MeetingContext = createContext<Meeting>({ faults: [], names: [] });

/** Lets each `Field` inside show its part of what each `ProblemAlert` inside is given. */
export function Fields({ children }: { children: ReactNode }) {
  const [faults, setFaults] = useState<FieldProblem[][]>([]);
  const [names, setNames] = useState<string[]>([]);
  const meeting = useMemo(() => ({ faults, setFaults, names, setNames }), [faults, names]);
  return <MeetingContext value={meeting}>{children}</MeetingContext>;
}

function useListed<Item>(setList: SetList<Item> | undefined, item: Item | undefined) {
  useLayoutEffect(() => {
    if (!setList || item === undefined) return;
    setList((list) => [...list, item]);
    return () => setList((list) => list.toSpliced(list.indexOf(item), 1));
  }, [setList, item]);
}

/** The last name in a field's path: `stages` for `plan.stages[0]`. */
export const lastName = ({ field }: FieldProblem) => field.replace(/\[\d+\]/g, "").replace(/.*\./, "");

/** Hands a refusal's fields to the inputs around, and returns those that none of them shows. */
export function useUnplaced(fields: FieldProblem[] | undefined) {
  const { names, setFaults } = useContext(MeetingContext);
  useListed(setFaults, fields);
  return fields?.filter((fault) => !names.includes(lastName(fault))) ?? [];
}

interface Props {
  /** The request's field that the input fills: the last name in its path. */
  name: string;
  /** What the input counts, if it is a duration. */
  unit?: TimeUnit;
  children: ReactElement<{ error?: ReactNode }>;
}

/** Shows at an input what the server says of its field. */
export function Field({ name, unit, children }: Props) {
  const { faults, setNames } = useContext(MeetingContext);
  useListed(setNames, name);
  const fault = faults.flat().find((candidate) => lastName(candidate) === name);
  if (!fault) return children;
  return cloneElement(children, { error: <Fault fault={fault} unit={unit} /> });
}

function Fault({ fault, unit }: { fault: FieldProblem; unit?: TimeUnit }) {
  const element = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    if (fault) element.current?.scrollIntoView({ block: "nearest" });
  }, [fault]);
  // The margin keeps it clear of the bars that stay at the top.
  return (
    <span ref={element} role="alert" style={{ scrollMarginTop: "16rem" }}>
      {say(fault.phrase, "", unit)}
    </span>
  );
}
