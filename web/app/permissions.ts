import type { Viewer } from '../../protocol/api/core.ts';
import type { Event } from '../../protocol/events.ts';
import { type Action, hasPermission, isOwnPost as isPostOf, type Principal } from '../../protocol/permissions.ts';

const toPrincipal = (me: Viewer | undefined): Principal =>
  me?.person ? { is: 'device', person: me.person, appendOnly: me.appendOnly, via: me.via } : { is: 'anyone' };

/** Derives from `me` which controls the page shows, by the rules that the server enforces. */
export function getPermissions(me: Viewer | undefined) {
  const can = (action: Action) => hasPermission(toPrincipal(me), action, { public: me?.mayRead ?? false });
  return {
    canPost: can('post'),
    canWakeAgents: can('wake'),
    canCreateMoods: can('create_mood'),
    canEditOwnData: can('edit_own'),
    canManageMoods: can('manage'),
    canRunCode: can('run_code'),
    /** Change settings and approve tool requests. */
    canConfigureAgents: can('instruct'),
    canModerate: can('moderate'),
  };
}
export type Permissions = ReturnType<typeof getPermissions>;

export const isOwnPost = (me: Viewer | undefined, post: Event): boolean => isPostOf(toPrincipal(me), post);
