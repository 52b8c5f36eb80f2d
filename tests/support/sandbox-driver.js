// A harness in small, for what a test cannot do in its own process: be another user, lack a program, or be killed.
// Arguments: the file that exports openSandbox, a uid, and a script to run in the sandbox. It prints one line of JSON.
// The script is given the port of a tap, and is told of each stray on its standard input.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const [module, uid, script] = process.argv.slice(2);
const { openSandbox } = await import(module);
if (Number(uid) !== process.getuid()) {
  process.setgid(Number(uid));
  process.setuid(Number(uid));
}

const sandbox = await openSandbox();
const tap = (await sandbox.listen(0)).on('connection', (socket) => socket.end('tap'));
const strays = [];
const onStray = (stray) => {
  strays.push(stray);
  running.child.stdin.write(`${stray}\n`);
};
const release = await sandbox.guard({ allow: [], pids: () => [], onStray });
const [executable, ...args] = sandbox.enter([process.execPath, '-e', script, String(tap.address().port)]);
const running = promisify(execFile)(executable, args);
const { stdout } = await running;
await release();
console.log(JSON.stringify({ isolated: sandbox.isolated, why: sandbox.whyNotIsolated, strays, stdout }));
// It stays, with its sandbox open, until it is killed.
