"""A 4f bench in continuous optics and physical units, on HCIPy. It shares no code with optexp's."""

import hcipy
import numpy as np


def _grid(centres_x_m, centres_y_m, side_m, points):
    """Several points in each square pixel."""
    within = ((np.arange(points) + 0.5) / points - 0.5) * side_m
    coordinates = [np.add.outer(centres, within).ravel() for centres in (centres_x_m, centres_y_m)]
    return hcipy.CartesianGrid(hcipy.SeparatedCoords(coordinates), weights=np.square(side_m / points))


def _on(grid, pixels, points):
    return hcipy.Field(np.kron(pixels, np.ones((points, points))).ravel().astype(complex), grid)


class ContinuousBench:
    """Places are in pixels from the optical axis, as (rows, columns). Only the pixels given pass light."""

    def __init__(self, wavelength_m, f1_m, f2_m, input_plane, filter_plane, camera_plane, points=(6, 4, 4)):
        """Each plane is (rows, columns, pitch in m). The camera's has a fourth figure: the side of what it reads."""
        self.wavelength_m, self.points, self.magnification = wavelength_m, points, f2_m / f1_m
        self.grids = [
            _grid(np.multiply(columns, pitch_m), np.multiply(rows, pitch_m), (*side_m, pitch_m)[0], count)
            for (rows, columns, pitch_m, *side_m), count in zip(
                (input_plane, filter_plane, camera_plane), points, strict=True
            )
        ]
        self.lenses = [
            hcipy.FraunhoferPropagator(before, after, focal_length_m)
            for before, after, focal_length_m in zip(self.grids, self.grids[1:], (f1_m, f2_m), strict=False)
        ]

    def spectrum(self, amplitudes):
        return self.lenses[0](hcipy.Wavefront(_on(self.grids[0], amplitudes, self.points[0]), self.wavelength_m))

    def field(self, spectrum, transmission):
        """As (row, point, column, point), scaled so that a clear filter gives back the input's amplitudes."""
        filtered = spectrum.electric_field * _on(self.grids[1], transmission, self.points[1])
        field = np.asarray(self.lenses[1](hcipy.Wavefront(filtered, self.wavelength_m)).electric_field.shaped)
        points = self.points[2]
        return -self.magnification * field.reshape(len(field) // points, points, -1, points)  # each lens gives 1/i


def intensity(field):
    """What each camera pixel records."""
    return (np.abs(field) ** 2).mean(axis=(1, 3))


def relative_rms(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)
