import type { Program } from '../../runtime/service.ts';

export function program(version = '4.2.5'): Program {
  return {
    name: 'rabbitmq',
    version,
    image: `rabbitmq:${version}`,
    imageUser: 'rabbitmq',
    imageData: '/var/lib/rabbitmq',
    recipe: { conda: [`rabbitmq-server=${version}`] },
    paths: {
      // Not conda's wrappers in bin/, which change into a folder of the install.
      'rabbitmq-server': { image: '/opt/rabbitmq/sbin/rabbitmq-server', native: 'lib/rabbitmq/sbin/rabbitmq-server' },
      rabbitmqctl: { image: '/opt/rabbitmq/sbin/rabbitmqctl', native: 'lib/rabbitmq/sbin/rabbitmqctl' },
      erl_call: { image: '/opt/erlang/lib/erlang/bin/erl_call', native: 'lib/erlang/bin/erl_call' },
      epmd: { image: '/opt/erlang/bin/epmd', native: 'bin/epmd' },
    },
  };
}
