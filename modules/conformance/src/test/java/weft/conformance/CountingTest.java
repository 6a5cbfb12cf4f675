package weft.conformance;

import org.junit.jupiter.api.extension.ExtendWith;
import weft.conformance.fabric.CountingContract;

/** Every provider counts alike on every device. */
@ExtendWith(SuiteRuns.class)
class CountingTest extends CountingContract {}
