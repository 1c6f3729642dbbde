// Everything in smfit::smfit: the devices and the model. <smfit/ask.hpp> builds on it.
#pragma once

#include <smfit/check.hpp>
#include <smfit/core.hpp>
#include <smfit/devices.hpp>
#include <smfit/error.hpp>
#include <smfit/findings.hpp>
#include <smfit/place.hpp>
#include <smfit/query.hpp>
#include <smfit/recommend.hpp>
#include <smfit/sweep.hpp>
