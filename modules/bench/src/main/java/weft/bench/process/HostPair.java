package weft.bench.process;

import java.io.IOException;
import java.util.List;

/**
 * Where a listener and its client run.
 *
 * @param near what goes before the client's command
 * @param far what goes before the listener's
 * @param holders the processes that keep the namespaces alive
 */
public record HostPair(List<String> near, List<String> far, String address, List<BenchProcess> holders)
        implements AutoCloseable {
    /** The far host's address, which exists only within the namespaces. */
    public static final String FAR = "10.88.0.2";

    /** This host, on shared memory. */
    public static HostPair local() {
        return new HostPair(List.of(), List.of(), "rsocket+shm://127.0.0.1:0", List.of());
    }

    /** Two new network namespaces, joined by a veth pair, on the tcp device. */
    public static HostPair namespaces() throws IOException {
        BenchProcess near = hold(List.of("unshare", "--user", "--map-root-user", "--net"));
        BenchProcess far = hold(BenchProcess.with(enter(near), "unshare", "--net"));
        var hosts = new HostPair(enter(near), enter(far), "rsocket+tcp://" + FAR + ":0", List.of(near, far));
        try {
            String link = "ip link add veth type veth peer name veth netns "
                    + far.process().pid();
            configure(hosts.near, link, "10.88.0.1");
            configure(hosts.far, ":", FAR);
            return hosts;
        } catch (IOException e) {
            hosts.close();
            throw e;
        }
    }

    /** The holder ends with its input, and so with this process. */
    private static BenchProcess hold(List<String> unshare) throws IOException {
        BenchProcess holder = BenchProcess.start(BenchProcess.with(unshare, "sh", "-c", "echo ready; exec cat"));
        holder.readLine();
        return holder;
    }

    private static List<String> enter(BenchProcess holder) {
        return List.of("nsenter", "--target=" + holder.process().pid(), "--user", "--net", "--preserve-credentials");
    }

    private static void configure(List<String> host, String first, String address) throws IOException {
        String script = "PATH=$PATH:/usr/sbin:/sbin; " + first + "; ip link set lo up; ip address add " + address
                + "/24 dev veth; ip link set veth up";
        try (BenchProcess shell = BenchProcess.start(BenchProcess.with(host, "sh", "-ec", script))) {
            shell.awaitSuccess();
        }
    }

    @Override
    public void close() {
        holders.forEach(BenchProcess::close);
    }
}
