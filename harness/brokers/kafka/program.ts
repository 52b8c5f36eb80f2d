import type { Program } from '../../runtime/service.ts';

const LOG4J = '2.25.3';

export function program(version = '4.2.1'): Program {
  return {
    name: 'kafka',
    version,
    image: `apache/kafka:${version}`,
    imageUser: 'appuser',
    imageData: '/var/lib/kafka/data',
    recipe: {
      maven: [
        `org.apache.kafka:kafka_2.13:${version}`,
        // Log4j 2 as in the image, so that one logging set-up (such as -Dlog4j2.level=INFO) serves both runtimes.
        `org.apache.logging.log4j:log4j-slf4j-impl:${LOG4J}`,
        `org.apache.logging.log4j:log4j-core:${LOG4J}`,
      ],
    },
    paths: {
      java: { image: '/opt/java/openjdk/bin/java', native: 'bin/java' },
      libs: { image: '/opt/kafka/libs', native: 'libs' },
    },
  };
}
