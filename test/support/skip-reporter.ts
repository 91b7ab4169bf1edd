/** After a run, prints each test that was skipped because a program is missing. */
export default class SkipReporter {
  onTestRunEnd(modules) {
    for (const test of modules.flatMap((module) => [...module.children.allTests('skipped')])) {
      const { note } = test.result();
      if (note) console.log(`Skipped (${note}): ${test.module.relativeModuleId} > ${test.fullName}`);
    }
  }
}
