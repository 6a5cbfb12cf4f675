package weft.linux;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What must hold on a kernel that only imitates Linux. testing/checks/gvisor runs these tests on one. */
@EnabledOnOs(OS.LINUX)
class SandboxTest {
    @Test
    void aSealIsClaimedOnlyIfItHolds() throws IOException {
        int file = SharedMemory.create("test", 4096);
        boolean sealed = SharedMemory.sealAgainstNewWriters(file);
        boolean writable = true;
        try {
            SharedMemory.unmap(SharedMemory.mapUnscoped(file, 4096, true));
        } catch (SystemCallException _) {
            writable = false;
        }
        Linux.close(file);
        assertEquals(!writable, sealed);
    }

    @Test
    void aSocketWithoutAPeerHasNoUser() throws IOException {
        int socket = UnixSockets.open(UnixSockets.Type.PACKETS);
        assertEquals(new UnixSockets.Credentials(0, -1, -1), UnixSockets.peer(socket));
        Linux.close(socket);
    }
}
