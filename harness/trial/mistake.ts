/** The scenario or its consumer is not set up so that a trial can run. Trying again would not help. */
export class ScenarioMistake extends Error {}
