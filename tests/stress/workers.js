// Worker threads, libuv's thread pool, a child process and a signal.
const { Worker } = require('worker_threads');
const { execFileSync } = require('child_process');
const { pbkdf2 } = require('crypto');

const square = (n) => new Promise((resolve) => new Worker(
    `require('worker_threads').parentPort.postMessage(${n} * ${n})`, { eval: true },
).on('message', resolve));
const derive = (n) => new Promise((resolve) =>
    pbkdf2(`${n}`, 'salt', 5000, 4, 'sha256', (error, key) => resolve(key.toString('hex'))));

Promise.all([...[1, 2, 3].map(square), ...[1, 2, 3].map(derive)]).then((results) => {
    console.log(results, execFileSync('echo', ['child']).toString());
    process.on('SIGTERM', () => process.exit(4));
    process.kill(process.pid, 'SIGTERM');
    setTimeout(() => {}, 30000);
});
