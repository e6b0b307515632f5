import { useEffect } from "react";
import { useLocation, useNavigate } from "react-router";
import { router } from "@/frame/router";

/** Replaces the address, unless the user is on their way to another, which that would cancel. */
export function OpenUnasked({ to }: { to: string }) {
  const navigate = useNavigate();
  const { key } = useLocation();
  useEffect(() => {
    // The router's hooks learn of a click only with a later render.
    const { navigation, location } = router.state;
    if (navigation.state === "idle" && location.key === key) navigate(to, { replace: true });
  }, [navigate, key, to]);
  return null;
}
