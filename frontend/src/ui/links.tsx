// Links to the console's own views.
import { Anchor, type AnchorProps, Button, type ButtonProps } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

interface Target {
  to: string;
  children: ReactNode;
}

export const TextLink = (props: Target & AnchorProps) => <Anchor component={Link} {...props} />;

export const LinkButton = (props: Target & ButtonProps) => <Button component={Link} {...props} />;
