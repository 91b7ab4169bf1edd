import { withRecordFile } from '../control/record/record-file.ts';

const expiryReason = 'The server was restored from a backup, and this draft may have been published since.';

/**
 * A restored record lacks what a social agent published after the backup. Turns publishing off in `recordFile`, and
 * expires the approved drafts, which would be sent with no further approval. Returns whether anything changed.
 */
export function disablePublishing(recordFile: string): boolean {
  return withRecordFile(recordFile, (database) => {
    const standings = database
      .prepare(
        `UPDATE plugin_state SET document = json_set(document, '$.publishing', json('false'))
         WHERE collection = 'standing' AND iif(json_valid(document), document ->> 'publishing', 0)`,
      )
      .run();
    const drafts = database
      .prepare(
        `UPDATE plugin_state SET tag = 'expired', document = json_set(document, '$.state', 'expired', '$.reasons', json_array(?))
         WHERE collection = 'drafts' AND tag = 'approved' AND json_valid(document)`,
      )
      .run(expiryReason);
    return standings.changes + drafts.changes > 0;
  });
}
