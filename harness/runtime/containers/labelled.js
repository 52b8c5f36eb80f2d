// Everything that ackproof makes in an engine has a label that says whose it is. JavaScript, since the reaper loads it too.

/**
 * Removes the containers, volumes and networks that have a label.
 * @param {string} label
 */
export async function removeLabelled(label) {
  const { getContainerRuntimeClient } = await import('testcontainers');
  const docker = (await getContainerRuntimeClient()).container.dockerode;
  const filters = { label: [label] };
  const containers = await docker.listContainers({ all: true, filters });
  await Promise.all(containers.map(({ Id }) => docker.getContainer(Id).remove({ force: true, v: true })));
  const [{ Volumes }, networks] = await Promise.all([
    docker.listVolumes({ filters }),
    docker.listNetworks({ filters }),
  ]);
  await Promise.all([
    ...(Volumes ?? []).map(({ Name }) => docker.getVolume(Name).remove()),
    ...networks.map(({ Id }) => docker.getNetwork(Id).remove()),
  ]);
}
