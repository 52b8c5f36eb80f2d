import type { Program, Service } from '../../runtime/service.ts';

export const SUPERUSER = { user: 'ackproof', password: 'ackproof' };

const program: Program = {
  name: 'postgres',
  version: '18.6',
  image: 'postgres:18.6',
  imageUser: 'postgres',
  imageData: '/var/lib/postgresql',
  recipe: { conda: ['postgresql=18.6'] },
  paths: {
    initdb: { image: '/usr/lib/postgresql/18/bin/initdb', native: 'bin/initdb' },
    postgres: { image: '/usr/lib/postgresql/18/bin/postgres', native: 'bin/postgres' },
    pg_isready: { image: '/usr/lib/postgresql/18/bin/pg_isready', native: 'bin/pg_isready' },
  },
  refusesRoot: true,
};

/** The database is a witness, and is never crashed, so nothing in it has to be durable. */
const SETTINGS = {
  fsync: 'off',
  full_page_writes: 'off',
  wal_level: 'minimal',
  max_wal_senders: 0,
  max_wal_size: '128MB',
  max_connections: 300,
  shared_buffers: '64MB',
  jit: 'off',
  io_method: 'sync',
  // In the data folder, and not in /dev/shm or /tmp, where they would be left behind.
  dynamic_shared_memory_type: 'mmap',
  unix_socket_directories: '',
};

export const postgresService: Service = {
  name: 'postgres',
  program,
  ports: ['sql'],
  published: ['sql'],
  ready: /database system is ready to accept connections/,
  healthCheck: (place) => [
    place.path('pg_isready'),
    '--host=127.0.0.1',
    `--port=${place.port('sql')}`,
    `--username=${SUPERUSER.user}`,
    '--dbname=postgres',
  ],
  formatIsPortable: true,
  stopSignal: 'SIGINT',
  // SIGKILL would leak its System V shared memory segment.
  quitSignal: 'SIGQUIT',
  plan(place) {
    const cluster = `${place.dataDir}/cluster`;
    const settings = {
      ...SETTINGS,
      listen_addresses: place.bindHost,
      port: place.port('sql'),
      hba_file: `${place.configDir}/pg_hba.conf`,
    };
    return {
      // A plain password, hashed once: SCRAM's key stretching would slow down every start of a consumer.
      files: { password: SUPERUSER.password, 'pg_hba.conf': 'host all all all password\n' },
      env: { TZ: 'UTC' },
      format: [
        place.path('initdb'),
        `--pgdata=${cluster}`,
        `--username=${SUPERUSER.user}`,
        `--pwfile=${place.configDir}/password`,
        '--auth=password',
        '--encoding=UTF8',
        '--locale=C',
        '--locale-provider=builtin',
        '--builtin-locale=C.UTF-8',
        '--no-sync',
        '--no-data-checksums',
        '--set=scram_iterations=1',
        '--set=dynamic_shared_memory_type=mmap',
      ],
      command: [
        place.path('postgres'),
        '-D',
        cluster,
        ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`),
      ],
    };
  },
};
