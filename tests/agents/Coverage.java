// maven: org.jacoco:org.jacoco.agent:0.8.14:runtime org.jacoco:org.jacoco.core:0.8.14
// maven: org.apache.commons:commons-math3:3.6.1
// javac: -Xlint:-classfile,-path
import java.io.ByteArrayInputStream;
import java.io.File;
import java.util.Comparator;
import org.apache.commons.math3.analysis.integration.RombergIntegrator;
import org.apache.commons.math3.distribution.GammaDistribution;
import org.apache.commons.math3.fraction.BigFraction;
import org.apache.commons.math3.linear.EigenDecomposition;
import org.apache.commons.math3.linear.MatrixUtils;
import org.apache.commons.math3.random.Well512a;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;
import org.apache.commons.math3.util.FastMath;
import org.jacoco.agent.rt.RT;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.IClassCoverage;
import org.jacoco.core.tools.ExecFileLoader;

/** Runs a library under JaCoCo's agent, long enough for it to be optimised, and prints its coverage. */
public class Coverage {
    public static void main(String[] args) throws Exception {
        GammaDistribution gamma = new GammaDistribution(new Well512a(1), 0.7, 2);
        DescriptiveStatistics statistics = new DescriptiveStatistics(gamma.sample(500_000));
        double[][] matrix = new double[60][60];
        for (int i = 0; i < 3600; i++) matrix[i / 60][i % 60] = gamma.sample();
        BigFraction sum = BigFraction.ZERO;
        for (int i = 1; i < 300; i++) sum = sum.add(new BigFraction(1, i));
        System.out.printf("%.6f %.6f %.6f %.6f%n", statistics.getPercentile(90), sum.doubleValue(),
                          new EigenDecomposition(MatrixUtils.createRealMatrix(matrix)).getRealEigenvalue(0),
                          new RombergIntegrator().integrate(100_000, FastMath::sinh, 0, 3));

        ExecFileLoader recorded = new ExecFileLoader();
        recorded.load(new ByteArrayInputStream(RT.getAgent().getExecutionData(false)));
        CoverageBuilder coverage = new CoverageBuilder();
        File jar = new File(FastMath.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        new Analyzer(recorded.getExecutionDataStore(), coverage).analyzeAll(jar);
        coverage.getClasses()
            .stream()
            .filter(each -> each.getInstructionCounter().getCoveredCount() > 0)
            .sorted(Comparator.comparing(IClassCoverage::getName))
            .forEach(each
                     -> System.out.println(each.getName() + " " + each.getInstructionCounter() +
                                           each.getBranchCounter() + each.getLineCounter()));
    }
}
